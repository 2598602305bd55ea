package main

import "fmt"

// The catalog keeps all that was written, so each size also finds what the smaller
// ones have left.
func init() {
	policy := func(word string) string {
		return fmt.Sprintf("guardrails: [{preset: pii_shield}, {type: keyword, keywords: [%s]}]", word)
	}
	for _, c := range []struct {
		name, about string
		write       func(w *wide, name string) error
	}{
		{"versions", "saves of one policy", func(w *wide, name string) error { return w.savePolicy("edited", policy(name)) }},
		{"policies", "new policies", func(w *wide, name string) error { return w.savePolicy(name, policy(name)) }},
		{"keys", "new keys", func(w *wide, name string) error {
			_, err := w.server.Call("POST", "/v1/keys", fmt.Sprintf(`{"name":%q,"roles":["relay"]}`, name))
			return err
		}},
	} {
		registerWide(line{"catalog/" + c.name, c.about, "write", 3, func(w *wide, n int) (trial, error) {
			return trial{act: func() (err error) {
				for i := 0; i < n && err == nil; i++ {
					err = c.write(w, w.fresh())
				}
				return err
			}}, nil
		}})
	}
	registerWide(line{"catalog/rules", "rules in a policy that is saved, and then used once", "rule", 20, func(w *wide, n int) (trial, error) {
		name := w.fresh()
		yaml := "guardrails: [" + list(n, func(i int) string { return fmt.Sprintf([]string{keywordRule, regexRule}[i%2], i) }) + "]"
		use := byEvents(w, says(words(w.scaled(300))), name)
		return trial{act: func() (err error) {
			if err = w.savePolicy(name, yaml); err == nil {
				_, err = use()
			}
			return err
		}}, nil
	}})
}
