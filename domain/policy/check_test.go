package policy

import (
	"fmt"
	"strings"
	"testing"
)

func TestChecks(t *testing.T) {
	const (
		pass    = ""
		fail    = `the call to "t" fails a check: no`
		rounded = "would have to round"
	)
	for _, c := range []struct{ expr, args, want string }{
		{`args.n <= 1000`, `{"n":1000}`, pass},
		{`args.n <= 1000`, `{"n":1001}`, fail},
		{`args.n <= 1000`, `{"n":999.99}`, pass},
		{`args.n <= 1000`, `{"n":1000.01}`, fail},
		{`args.n <= 1000`, `{"n":1e30}`, fail},
		{`args.n < 0.5 && args.n == 0.0 && size(args) < 1.5`, `{"n":-0}`, pass},
		{`args.n * 1.5 == 60.0 && args.p * args.n - 1 == 99 && args.n / 16 == 2`, `{"n":40,"p":2.5}`, pass},
		{`args.n + 0.5 > 0.0`, `{"n":9007199254740993}`, "wrong type"},
		{`args.n * 2 < 0`, `{"n":9223372036854775807}`, "an operation failed"},
		{`args.s + 'b' == 'ab' && args.l.map(x, x + 1) + [4] == [2, 3, 4]`, `{"s":"a","l":[1,2]}`, pass},
		{`args.n == 0.1`, `{"n":0.10}`, pass},
		{`args.n % 2 == 0 && args.n in [40]`, `{"n":40.0}`, pass},
		{`args.n == 9007199254740992`, `{"n":9007199254740993}`, fail},
		{`args.n == 18446744073709551615u`, `{"n":18446744073709551615}`, pass},
		{`args.n <= 1000`, `{"n":1000.00000000000000001}`, rounded},
		{`args.n <= 0`, `{"n":1e-399}`, rounded},
		{`args.n > 0`, `{"n":1e399}`, rounded},
		{`args.n >= -9223372036854775808`, `{"n":-9223372036854776000}`, rounded},
		{`args.list == [1]`, `{"list":[1.00000000000000000001]}`, rounded},
		{`args.o == {'a': 1}`, `{"o":{"a":1.00000000000000000001}}`, rounded},
		{`args.n == 1`, `{"n":1,"unread":1.00000000000000000001}`, pass},
		{`args.rows.all(r, r.n > 0) && args.z == null`, `{"rows":[{"n":1},{"n":2.5}],"z":null}`, pass},
		{`!has(args.n) && args.?n.orValue(3) == 3`, `{}`, pass},
		{`args.ok`, `{"ok":true}`, pass},
		{`args.ok`, `{"ok":"secret"}`, "did not give a bool"},
		{`args.n <= 1000`, `{}`, "not there"},
		{`args.n <= 1000`, `{"n":"secret"}`, "wrong type"},
		{`metadata[args.k] == ''`, `{"k":"secret"}`, "not there"},
		{`timestamp(args.k) > timestamp(0)`, `{"k":"secret"}`, "an operation failed"},
		{`args.all(a, args.all(b, args.all(c, true)))`, "[" + repeat(1000, "1") + "]", "too many steps"},
		{`[generation, principal, session, operation, metadata.k].join(' ') == 'g1 u s o v'`, `{}`, pass},
	} {
		spec := fmt.Sprintf(`{"tools":{"t":{"checks":[{"expr":%q,"message":"no"}]}}}`, c.expr)
		fault := call(contract(t, spec, `{"principal":"u","session":"s","operation":"o","metadata":{"k":"v"}}`), c.args)
		var ok bool
		switch {
		case fault == nil || c.want == pass:
			ok = fault == nil && c.want == pass
		case c.want == fail:
			ok = verdict(fault) == "check_failed" && fault.Detail == fail
		default:
			ok = verdict(fault) == "check_failed" && strings.Contains(fault.Detail, c.want) && !strings.Contains(fault.Detail, "secret")
		}
		if !ok {
			t.Errorf("%s on %.60s: got %v, want %q", c.expr, c.args, fault, c.want)
		}
	}
}

func TestChecksOnTextWithoutASchema(t *testing.T) {
	for _, c := range []struct{ expr, text, want string }{
		{`text.startsWith('Dear') && !('k' in metadata)`, "Dear Ann", "ok"},
		{`size(text) > 0`, "", "check_failed"},
		{`json.a == 1`, `{"a":1}`, "ok"},
		{`json == null`, `prose`, "check_failed"},
	} {
		rules := contract(t, fmt.Sprintf(`{"checks":[{"expr":%q}]}`, c.expr), `{}`)
		if got, fault := rules.Validate(c.text, nil); rules.Structured() || got != nil || verdict(fault) != c.want {
			t.Errorf("%+v: got %s, %v", c, got, fault)
		}
	}
}
