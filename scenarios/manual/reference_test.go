package manual

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/draftgate/draftgate/adapters/httpio"
	"github.com/draftgate/draftgate/domain"
	"github.com/draftgate/draftgate/scenarios/rig"
)

const reference = "docs/reference.md"

var update = flag.Bool("update", false, "rewrite the tables of "+reference)

func TestTheReferenceFollowsTheSchemas(t *testing.T) {
	written := string(read(t, reference))
	want := regexp.MustCompile(`(?s)(<!-- from schemas -->\n).*(<!-- end -->)`).ReplaceAllLiteralString(written,
		"<!-- from schemas -->\n"+routes(t)+subjects(t)+"\n<!-- end -->")
	if *update {
		rig.Check(t, os.WriteFile(filepath.Join(root, reference), []byte(want), 0o600))
	} else if written != want || !strings.Contains(written, routes(t)) {
		t.Errorf("%s is out of date: go test ./scenarios/manual -run TestTheReference -update", reference)
	}
}

func TestTheReferenceHasEveryErrorCode(t *testing.T) {
	codes := gjson.GetBytes(read(t, "schemas/openapi.json"), "components.schemas.Error.properties.error.properties.code.enum").Array()
	if len(codes) == 0 {
		t.Fatal("the schema lists no codes")
	}
	for _, code := range codes {
		if row := fmt.Sprintf("| `%s` | %d |", code.Str, httpio.Status(domain.Code(code.Str))); !strings.Contains(string(read(t, reference)), row) {
			t.Errorf("%s lacks the row %s", reference, row)
		}
	}
}

func routes(t *testing.T) string {
	api := gjson.ParseBytes(read(t, "schemas/openapi.json"))
	var text strings.Builder
	text.WriteString("\n## HTTP routes\n")
	for _, tag := range api.Get("tags").Array() {
		name := tag.Get("name").Str
		fmt.Fprintf(&text, "\n### %s%s\n\n%s\n\n| Route | Does |\n|---|---|\n", strings.ToUpper(name[:1]), name[1:], tag.Get("description").Str)
		for path, methods := range api.Get("paths").ForEach {
			for method, operation := range methods.ForEach {
				if operation.Get("tags.0").Str == name {
					fmt.Fprintf(&text, "| `%s %s` | %s |\n", strings.ToUpper(method.Str), path.Str, operation.Get("summary").Str)
				}
			}
		}
	}
	return text.String()
}

func subjects(t *testing.T) string {
	var text strings.Builder
	text.WriteString("\n## NATS subjects\n\n| Subject | Use |\n|---|---|\n")
	for _, channel := range gjson.GetBytes(read(t, "schemas/asyncapi.json"), "channels").ForEach {
		if subject := channel.Get("address").Str; subject != "" { // replies have none
			fmt.Fprintf(&text, "| `%s` | %s |\n", subject, channel.Get("description").Str)
		}
	}
	return text.String()
}
