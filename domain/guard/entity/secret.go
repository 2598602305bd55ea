package entity

import "strings"

// Secrets are taken by their prefix and length alone. One with a character wrong
// fails its checksum and is still all but known.
var secrets = []Entity{
	{Name: "jwt", Token: true, Expr: `eyJ[\w-]{8,1000}\.\.?[\w-]{2,}(?:\.[\w-]+){0,3}`},
	{Name: "aws_access_key", Token: true, Expr: `AKIA[A-Z0-9]{16,}|(?:ASIA|ABIA|ACCA)[A-Z0-9]{16}`},
	{Name: "api_key_openai", Token: true, Expr: `sk-` + keyChar + `{20,}`, Check: func(c Candidate) bool {
		return !anthropicKey(c.Text) && looksRandom(c.Text)
	}},
	{Name: "api_key_anthropic", Token: true, Expr: `sk-ant-` + keyChar + `{20,}`, Check: func(c Candidate) bool {
		return looksRandom(c.Text)
	}},
	{Name: "api_key_google", Token: true, Expr: `AIza` + keyChar + `{35,}|GOCSPX-` + keyChar + `{28,}|ya29\.[\w-]{20,}(?:\.[\w-]{20,})*`},
	{Name: "github_token", Expr: `gh[pousr]\\?_[A-Za-z0-9]{36,}|github\\?_pat\\?_[A-Za-z0-9]{22}\\?_[A-Za-z0-9]{20,}`},
	{Name: "slack_token", Token: true, Expr: `(?:xox[abceoprs]|xoxe\.xox[bp]|xapp)-\d[A-Za-z0-9-]{9,}` +
		`|hooks\.slack\.com/services/T[A-Z0-9]{6,14}/B[A-Z0-9]{6,14}/[A-Za-z0-9]{20,}`},
	{Name: "stripe_key", Token: true, Expr: `[sr]k\\?_(?:live|test)\\?_[A-Za-z0-9]{16,}|whsec\\?_[A-Za-z0-9+/]{24,}={0,2}`},
	{Name: "private_key", Expr: privateKey},
}

const (
	// Markdown writes an underscore with a backslash before it.
	keyChar = `(?:[\w-]|\\_)`

	pemLabel = `[ A-Z0-9]{0,24} PRIVATE KEY(?: BLOCK)?-----`
	pemEnd   = `-----END` + pemLabel
	base64   = `[A-Za-z0-9+/]`

	// Quotes, indents and line breaks, real or written out.
	pemGap = `(?:\W|\\[rn]|<br ?/?>){0,48}`

	// A header that a sentence or a program only mentions is no key. A key that
	// lacks its end marker runs to the end of the text.
	privateKey = `-----BEGIN` + pemLabel + `(?:` +
		// Key material follows, however it is quoted or wrapped.
		pemGap + `(?:` + base64 + `{32}|Proc-Type:)(?s:.*?)(?:` + pemEnd + `|\z)` +
		// Or anything like it on the next line; the end of a code block ends that too.
		// Without the end marker, a sentence there is no key.
		`|[ \t]{0,8}(?:[\r\n]|\\[rn]){1,4}[ \t]{0,16}[A-Za-z0-9](?:[^\x60]*?` + pemEnd + `|[a-z]*(?:[^a-z ,'\x60][^\x60]*|\z))` +
		// Or the text ends within the first few characters of the key.
		`|(?: ?|` + pemGap + base64 + `{12})` + base64 + `{1,31}\z)`
)

func anthropicKey(text string) bool {
	rest, ok := strings.CutPrefix(text, "sk-ant-")
	return ok && len(rest) >= 20
}

// looksRandom tells a key from hyphenated words such as "sk-your-api-key-goes-here".
func looksRandom(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '-' || r == '_' }) {
		if len(word) >= 16 || len(word) >= 8 && strings.ContainsAny(word, decimal) {
			return true
		}
	}
	return false
}
