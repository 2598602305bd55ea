// Package javascript has the tests in which real JavaScript clients read drafts from
// the real server. They need Node, and `npm ci` in the project's root.
package javascript
