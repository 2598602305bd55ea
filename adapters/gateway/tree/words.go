package tree

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// IsToken reports whether text has only the characters of ids, names and base64.
func IsToken(text string) bool {
	for i := range len(text) {
		c := text[i]
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && strings.IndexByte("_-.:/+=", c) < 0 {
			return false
		}
	}
	return true
}

// HoldsJSON reports whether text is a JSON object or array, whose escapes would
// hide a match from a rule that read it as plain text.
func HoldsJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && jsontext.Value(text).IsValid(lenient...)
}
