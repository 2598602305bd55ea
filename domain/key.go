package domain

// DefaultWorkspace is the workspace of a key that names none.
const DefaultWorkspace = "default"

// maxID is the length of the longest id.
const maxID = 128

// Key names one generation.
type Key struct {
	Workspace string
	ID        string
}

// CheckID refuses an id that could not stand as one token of a NATS subject or
// one segment of a URL. The message calls it what.
func CheckID(what, id string) error {
	ok := id != "" && len(id) <= maxID
	for i := 0; ok && i < len(id); i++ {
		c := id[i]
		ok = c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '-'
	}
	if !ok {
		return Errorf(CodeInvalid, "%s must be 1 to %d of the characters A-Z, a-z, 0-9, _ and -", what, maxID)
	}
	return nil
}
