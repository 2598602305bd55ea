package main

import (
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/scenarios/corpus"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestMediansAreHeldToTheirTargets(t *testing.T) {
	samples := func(values ...float64) (all []map[string]float64) {
		for _, v := range values {
			all = append(all, map[string]float64{"µs": v})
		}
		return all
	}
	o := outcome{
		contest{"c", "A & B", []entry{{who: own}, {who: floor}, {who: aPortkey}}, []target{
			{"µs", floor, atMost, 1.5}, {"µs", floor, atMost, 1.0 / 3}, {"µs", floor, atLeast, 2}, {"µs", floor, addsAtMost, 1},
			{"µs", "", staysWithin, 50}, {"µs", aPortkey, atMost, 0.4},
		}},
		map[string][]map[string]float64{own: samples(900, 30, 1), floor: samples(20, 5, 21)},
		map[string]error{aPortkey: errors.New("no\nnpm")},
	}
	var table strings.Builder
	writeTable(&table, []outcome{o})
	want := `| A & B | µs | 30 | bare proxy | 20 | 1.5× | ≤ 1.5× | yes |
|  | µs | 30 | bare proxy | 20 | 1.5× | ≤ 0.333× | no |
|  | µs | 30 | bare proxy | 20 | 1.5× | ≥ 2× | no |
|  | µs | 30 | bare proxy | 20 | 10 more | ≤ 1 more | no |
|  | µs | 30 |  |  | 30 | ≤ 50 | yes |
|  | µs | 30 | Portkey | not measured |  | ≤ 0.4× |  |

- c, Portkey, not measured: no npm
`
	if !strings.HasSuffix(table.String(), want) {
		t.Errorf("got\n%s\nwant it to end with\n%s", &table, want)
	}

	var svg struct {
		Bars []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"g>rect"`
	}
	rig.Check(t, xml.Unmarshal(chart([]outcome{o}), &svg))
	if len(svg.Bars) != 2 || svg.Bars[0].Width*30 != svg.Bars[1].Width*20 {
		t.Errorf("want two bars in the ratio of 20 to 30, got %v", svg.Bars)
	}
}

func TestAComparisonGoesOnWithoutItsPeers(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("measuring another process needs Linux")
	}
	corpus.Dir(t, "relaybench")
	_, err := rig.Binary()
	rig.Check(t, err)
	goTool, err := exec.LookPath("go")
	rig.Check(t, err)
	dir := t.TempDir()
	rig.Check(t, os.Symlink(goTool, filepath.Join(dir, "go")))
	t.Setenv("PATH", dir)

	var out strings.Builder
	rig.Check(t, run([]string{"-compare", "-run", "gateway/burst", "-scale", "0.002", "-dir", dir}, &out))
	for _, want := range []string{`\| bare proxy \| [\d.]+ \| [\d.]+× \| ≤ 3.5× \|`, `\| Portkey \| not measured \|`, `Portkey, not measured: npm`} {
		if !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("want %s in\n%s", want, &out)
		}
	}
}
