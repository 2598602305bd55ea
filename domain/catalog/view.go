package catalog

import "time"

// KeyView is a key as the API shows it.
type KeyView struct {
	Key
	// Source is "config" or "api".
	Source    string     `json:"source"`
	CreatedAt *time.Time `json:"created_at"`
	RevokedAt *time.Time `json:"revoked_at"`
	// Token and Inbox, the prefix of its NATS inboxes, come with a new key.
	Token string `json:"token,omitzero"`
	Inbox string `json:"inbox,omitzero"`
}

// PolicyView is a policy as the API shows it. A list leaves out YAML and Versions.
type PolicyView struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Source is "config" for a policy that is read-only, and otherwise "api".
	Source    string    `json:"source"`
	UpdatedAt time.Time `json:"updated_at"`
	YAML      *string   `json:"yaml,omitzero"`
	// Versions has every save, newest first.
	Versions []Version `json:"versions,omitzero"`
}
