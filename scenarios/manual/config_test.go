package manual

import (
	"regexp"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/adapters/config"
)

func TestConfigurationsLoad(t *testing.T) {
	eachOfTheManual(t, func(t *testing.T, p *page) {
		for name, value := range p.secrets() {
			t.Setenv(name, value)
		}
		for _, b := range p.yaml {
			if err := p.load(b); err != nil {
				t.Error(err)
			}
		}
	})
}

func (p *page) load(b block) error {
	if b.notRun {
		return nil
	}
	_, err := config.Parse(p.name, []byte(strings.Repeat("\n", b.line)+b.text)) // so that errors name the page's lines
	return err
}

var secretSetting = regexp.MustCompile(`\w+_env: *"?(\w+)`)

// secrets makes up a value for each variable that the page's configurations name.
func (p *page) secrets() map[string]string {
	values := map[string]string{}
	for _, b := range p.yaml {
		for _, found := range secretSetting.FindAllStringSubmatch(b.text, -1) {
			values[found[1]] = "whsec_" + strings.Repeat("ZG9j", 8+len(values))
		}
	}
	return values
}
