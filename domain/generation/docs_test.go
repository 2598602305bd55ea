package generation_test

import (
	"os"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/domain/generation"
)

func TestTheDocsDrawTheTable(t *testing.T) {
	page, err := os.ReadFile("../../docs/concepts.md")
	if err != nil {
		t.Fatal(err)
	}
	if want := "```mermaid\n" + generation.Diagram() + "```"; !strings.Contains(string(page), want) {
		t.Errorf("docs/concepts.md should hold:\n%s", want)
	}
	for _, phase := range generation.Phases() {
		if !strings.Contains(string(page), "\n| `"+string(phase)+"` |") {
			t.Errorf("docs/concepts.md does not explain %s", phase)
		}
	}
}
