// Package manual holds the README and the pages in docs to what the product does.
//
// Every YAML block is loaded as a configuration. A page's shell blocks run in order in
// one bash, in a folder where the page's first YAML block is draftgate.yaml. A server
// with a mock provider stands in for 127.0.0.1:8750. It has the admin key $KEY, and the
// committed generation g1 of the principal u7. In a block, the comment
//
//	# → TEXT
//
// says that the block prints TEXT. A block that cannot work there has this line above it:
//
//	<!-- not run: REASON -->
//
// The draftgate commands in such a block, and those in running text, must still parse.
// Links and anchors must resolve in every Markdown file.
//
// With -update, the tests rewrite the tables of docs/reference.md from schemas.
package manual
