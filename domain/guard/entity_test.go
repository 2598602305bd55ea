package guard_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/draftgate/draftgate/domain/guard"
)

// fake makes the body of a secret, so that none stands in the source.
func fake(n int) string { return strings.Repeat("Fake0", n)[:n] }

var (
	pemHeader = "-----BEGIN RSA PRIVATE" + " KEY-----"
	pemFooter = "-----END RSA PRIVATE" + " KEY-----"
	pemKey    = pemHeader + "\n" + fake(64) + "\n" + fake(20) + "==\n" + pemFooter
	awsKey    = "AKIA" + strings.ToUpper(fake(16))
)

// samples are values that count wherever they stand. All are made up, or are the
// examples that their standards publish.
var samples = []struct{ entity, text string }{
	{"email", "mia@example.org"},
	{"email", "first.o'last+tag@mail.example.co.uk"},
	{"email", "josé_núñez@example.es"},
	{"email", `ann\_lee@example.org`},
	{"email", "ann%40example.org"},
	{"email", "nguyễn@example.vn"},
	{"phone", "+1 (415) 555-0132"},
	{"phone", "+49 30 / 123 456 79"},
	{"phone", "8 (800) 555-35-35"},
	{"phone", "03(1234)5678"},
	{"phone", "090ー1234ー5678"},
	{"phone", "(415) 555 - 0132"},
	{"credit_card", "4242  4242  4242  4242"},
	{"phone", "415-555-0132"},
	{"phone", "(415) 555-0132 ext. 12"},
	{"phone", "1-800-555-0199"},
	{"phone", "415.555.0132"},
	{"phone", "+442079460958"},
	{"phone", "+49 (0)30 1234 5678"},
	{"phone", "+33 1 23 45 67 89"},
	{"phone", "+91-98765-43210"},
	{"phone", "020 7946 0958"},
	{"phone", "090-1234-5678"},
	{"phone", "(11) 91234-5678"},
	{"credit_card", "4111111111111111"},
	{"credit_card", "4242 4242 4242 4242"},
	{"credit_card", "5555-5555-5555-4444"},
	{"credit_card", "3782 822463 10005"},
	{"credit_card", "6011111111111117"},
	{"ssn", "123-45-6789"},
	{"iban", "DE89 3704 0044 0532 0130 00"},
	{"iban", "GB82WEST12345698765432"},
	{"iban", "BE68 5390 0754 7034"},
	{"iban", "FR14 2004 1010 0505 0001 3M02 606"},
	{"ip", "203.0.113.7"},
	{"ip", "2001:db8::8a2e:370:7334"},
	{"ip", "fe80::1"},
	{"ip", "2001:0db8:85a3:0000:0000:8a2e:0370:7334"},
	{"mac_address", "00:1A:2B:3C:4D:5E"},
	{"mac_address", "001a.2b3c.4d5e"},
	{"bitcoin_address", "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa"},
	{"bitcoin_address", "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4"},
	{"jp_mynumber", "1234 5678 9018"},
	{"kr_rrn", "900101-1234568"},
	{"cn_resident_id", "11010519491231002X"},
	{"jwt", "eyJ" + fake(17) + ".eyJ" + fake(30) + "." + fake(43)},
	{"aws_access_key", awsKey},
	{"api_key_openai", "sk-" + fake(48)},
	{"api_key_openai", "sk-proj-" + fake(30) + "_" + fake(9) + "-" + fake(30)},
	{"api_key_anthropic", "sk-ant-api03-" + fake(95)},
	{"api_key_google", "AIza" + fake(35)},
	{"github_token", "ghp_" + fake(36)},
	{"github_token", "github_pat_" + fake(22) + "_" + fake(59)},
	{"slack_token", "xoxb-" + "1234-5678-" + fake(24)},
	{"stripe_key", "sk_live_" + fake(24)},
	{"stripe_key", `sk\_live\_` + fake(24)},
	{"github_token", `ghp\_` + fake(36)},
	{"api_key_openai", "sk-proj-" + fake(9) + `\_` + fake(30)},
	{"slack_token", "xoxc-" + "1234-5678-" + fake(24)},
	{"private_key", pemKey},
	{"private_key", strings.ReplaceAll(pemKey, "\n", "<br>")},
	{"private_key", strings.ReplaceAll(pemKey, "\n", `\n" +`+"\n\t\t"+`"`)},
	{"private_key", strings.ReplaceAll(pemKey, "\n", `\n`)},
	{"private_key", strings.ReplaceAll(pemKey, "\n", " ")},
}

func mustCompile(t testing.TB, rules ...guard.Rule) *guard.Guard {
	t.Helper()
	g, err := guard.Compile(rules, false)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func allEntities(t testing.TB) *guard.Guard {
	return mustCompile(t, guard.Rule{Type: guard.TypePII, Entities: guard.Entities()})
}

// expect checks what is shown of a text, written whole and a character at a time.
func expect(t *testing.T, g *guard.Guard, o guard.Options, text, want string) outcome {
	t.Helper()
	got, _ := feed(t, g, o, []string{text})
	slow, _ := feed(t, g, o, strings.Split(text, ""))
	if got.Text != want || slow.Text != want {
		t.Errorf("text %q\n got %q\n cut %q\nwant %q", text, got.Text, slow.Text, want)
	}
	return got
}

func TestEntitiesAreFoundInAnySurrounding(t *testing.T) {
	g, unseen := allEntities(t), guard.Entities()
	fullWidth := func(r rune) rune {
		if r == ' ' {
			return '\u00a0'
		} else if r >= '0' && r <= '9' {
			return r - '0' + '０'
		}
		return r
	}
	for _, s := range samples {
		unseen = slices.DeleteFunc(unseen, func(name string) bool { return name == s.entity })
		mask := "[" + strings.ToUpper(s.entity) + "]"
		for _, around := range []string{"§", "Use §.", "(§), then", "**§**", "`§`", "値は§です", "x=§&y", "|§|", "1. §\n2."} {
			expect(t, g, guard.Options{}, strings.Replace(around, "§", s.text, 1), strings.Replace(around, "§", mask, 1))
		}
		expect(t, g, guard.Options{}, strings.Join(strings.Split(s.text, ""), "\u200b"), mask)
		if s.entity != "email" { // which would take the n as its own
			expect(t, g, guard.Options{}, `a\n`+s.text, `a\n`+mask)
			expect(t, g, guard.Options{}, "a%3D"+s.text, "a%3D"+mask)
			expect(t, g, guard.Options{}, "\x1b[1;32m"+s.text, "\x1b[1;32m"+mask)
		}
		expect(t, g, guard.Options{}, strings.Map(fullWidth, s.text), mask)
		// Some keys may end in an underscore, so the second one may be masked too.
		if got, _ := g.Check("_"+s.text+"_", guard.Options{}); strings.TrimSuffix(got.Text, "_") != "_"+mask {
			t.Errorf("%q in Markdown emphasis gives %q", s.text, got.Text)
		}
	}
	if len(unseen) > 0 {
		t.Errorf("no sample of %v", unseen)
	}
}

func TestEntitiesInContext(t *testing.T) {
	g := allEntities(t)
	for text, want := range map[string]string{
		"4111 1111 1111 1111 123 12/28":             "[CREDIT_CARD] 123 12/28",
		"2024 4111 1111 1111 1111":                  "2024 [CREDIT_CARD]",
		"ann,4111111111111111,123":                  "ann,[CREDIT_CARD],123",
		"Maestro 501800000009":                      "Maestro [CREDIT_CARD]",
		"BE68 5390 0754 7034 from Ann":              "[IBAN] from Ann",
		"415-555-0132 415-555-0133":                 "[PHONE] [PHONE]",
		"415-555-0132/415-555-0133":                 "[PHONE]/[PHONE]",
		"Room 12 415-555-0132":                      "Room 12 [PHONE]",
		"Tel.: 555 0132 or 555 0133":                "Tel.: [PHONE] or [PHONE]",
		"Please call Dr. Lee at 555-0132.":          "Please call Dr. Lee at [PHONE].",
		"Call 555 0132. Phone: +1.4155550132":       "Call [PHONE]. Phone: [PHONE]",
		"My number is 4155550132":                   "My number is [PHONE]",
		"phoneNumber=4155550132":                    "phoneNumber=[PHONE]",
		"555 0132 (mobile)":                         "[PHONE] (mobile)",
		"手机号是13800138000。":                          "手机号是[PHONE]。",
		"SSN: 123456789":                            "SSN: [SSN]",
		"http://203.0.113.7:8080/a 10.0.0.0/8":      "http://[IP]:8080/a [IP]/8",
		"10.0.0.1-10.0.0.9 [2001:db8::1]:443":       "[IP]-[IP] [[IP]]:443",
		"ip:2001:db8::1 mac:00:1a:2b:3c:4d:5e":      "ip:[IP] mac:[MAC_ADDRESS]",
		"mia@example.org,ann@example.org.":          "[EMAIL],[EMAIL].",
		"[mia@example.org](mailto:mia@example.org)": "[[EMAIL]](mailto:[EMAIL])",

		// A word that excuses a number does so only in its own clause.
		"Thanks for your order. 5105105105105100 was charged.": "Thanks for your order. [CREDIT_CARD] was charged.",
		"To track your order, 415-555-0132 is open.":           "To track your order, [PHONE] is open.",
		"About your order: 1-800-555-0199":                     "About your order: [PHONE]",
		"Tax ID: 536-22-8741":                                  "Tax ID: [SSN]",
		"ssh -v 198.51.100.4; ip==203.0.113.9":                 "ssh -v [IP]; ip==[IP]",
		"routing table: 198.51.100.0/24":                       "routing table: [IP]/24",

		"Please call support on 61234567.":    "Please call support on [PHONE].",
		"Phone number for Alice: 2025550143":  "Phone number for Alice: [PHONE]",
		"John's number is 07700900123.":       "John's number is [PHONE].",
		"Meine Handynummer ist 015112345678.": "Meine Handynummer ist [PHONE].",
		"Llámame al 612 345 678.":             "Llámame al [PHONE].",
		"请联系张先生，13912345678。":                 "请联系张先生，[PHONE]。",
		"Call 415-555-0132 24 hours a day.":   "Call [PHONE] 24 hours a day.",
		"Open: 020 7946 0958 9am to 5pm.":     "Open: [PHONE] 9am to 5pm.",

		pemHeader + "\nnot a real key\n" + pemFooter:                                              "[PRIVATE_KEY]",
		pemKey + " and " + pemKey + " done":                                                       "[PRIVATE_KEY] and [PRIVATE_KEY] done",
		"Cut off: " + pemKey[:70]:                                                                 "Cut off: [PRIVATE_KEY]",
		"Cut off: " + pemKey[:len(pemHeader)+4]:                                                   "Cut off: [PRIVATE_KEY]",
		"```\n" + pemHeader + "\nMIIE...\n```\nThat is the form.":                                 "```\n[PRIVATE_KEY]```\nThat is the form.",
		pemHeader + "\r\nProc-Type: 4,ENCRYPTED\r\n\r\n" + fake(64) + "\r\n" + pemFooter + "\r\n": "[PRIVATE_KEY]\r\n",
	} {
		expect(t, g, guard.Options{}, text, want)
	}
}

func TestAValueIsOfOneEntity(t *testing.T) {
	g := allEntities(t)
	for text, want := range map[string]string{
		"NL91 ABNA 0417 1643 00":                         "iban",
		"個人番号：0897 6428 7275":                            "jp_mynumber",
		"040623-4081123":                                 "kr_rrn",
		"https://ghp_" + fake(36) + "@git.example.org/a": "github_token",
	} {
		if v, err := g.Check(text, guard.Options{}); err != nil || len(v.Matches) != 1 || v.Matches[0].Entity != want {
			t.Errorf("%q gives %+v, %v; want one %s", text, v.Matches, err, want)
		}
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	g := allEntities(t)
	for _, text := range []string{
		"On 2024-03-15, 15.03.2024, 03/15/2024 or 01-02-2024 10:30, from 1990-2005 and 2019–2023.",
		"Call on 2024-03-15 or call on 15.03.2024 at 10.30.",
		"2024-03-15T10:30:00.123456Z 1710498600 1710498600123 20240315103000 12:30:45 00:00:01:23",
		"v1.2.3.4, version 10.0.19.1, 1.2.3.4.5, 10.0.19045.3803, Chrome/120.0.0.0, pkg==4.8.0.76, Section 3.2.1.4",
		"$1,234,567.89, €1.234.567,89, 1 234 567 890 €, 12 345 678 people, +12.5%, +1 000 000, -0.4111111111111111",
		"The phone costs 1 299 000 won, and 1 200 000 mobile users bought it. The call returned 12345678.",
		"3.14159265358979, +37.7749295, -122.4194155, +122.41941550123, 6.02214076e23, 0.000123456789",
		"550e8400-e29b-41d4-a716-446655440000 12345678-1234-1234-1234-123456789018 00000000-0000-0000-0000-000000000000",
		"da39a3ee5e6b4b0d3255bfef95601890afd80709 sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
		"MD5 43:51:43:a1:b5:fc:8b:b7:0a:3a:a9:b1:0f:66:73:a8",
		"Order 123-456-7890, order id 4111111111111111, invoice no. 123-45-6789, order 112-1234567-1234567",
		"ISBN 978-0-306-40615-7, ISBN 0-306-40615-2, ZIP 02134-1234, CVE-2021-44228, doi:10.1000/182, 1Z999AA10123456784",
		"Nature 12 (10) 1234-1245; Smith (2019) 123-145; 1 2 3 4 5 6 7 8 9 10 11 12; 100 200 3000 4000",
		"4111111111111112 GB82WEST12345698765433 1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNb 110105194912310021 000-12-3456",
		"listen 127.0.0.1:8750, 0.0.0.0, [::1], netmask 255.255.255.0, 999.1.1.1",
		"std::vector, Face::add, a[1::2], xs[2000::2], dead::beef, a ? b :: c",
		"npm i react@18.2.0 @types/node; logo@2x.png; git@github.com:a/b.git; @app.route; user@localhost; a@b",
		"task-management-system-design-review, sk-learn-is-a-library-for-models, sk-your-api-key-goes-here, ghp_short",
		"The file begins with `" + pemHeader + "` and ends with `" + pemFooter + "`.",
		"-----BEGIN PUBLIC KEY-----\n" + fake(64) + "\n-----END PUBLIC KEY-----",
		`const header = "` + pemHeader + `"` + "\n" + `pem := "` + pemHeader + `\n" + body + "\n` + pemFooter + `"`,
		"n = 1<<32 + 2147483648; m=+123.456789000; 15:04:05.99999999; call(1048576); 00:00:00:00:00:00",
		"Upgrade the engine from 4.5.103.35 to 5.0.71.32.",
		"2147483647 9223372036854775807 4294967296 0x7fffffffffffffff 1_000_000_000 0000 0000 0000 0000",
		"The answer to 123456789 * 2. The message at 1699999999 was dropped. It reached to 1500000.",
		"手机销量达到12345678台，电话会议于20240315举行。显卡价格上涨，编号 100000000008",
		"The phone sold 123456789 units. Mobile plans range 500-1500 minutes. Contact support with error 2147942405.",
		"The routing number is 021000021. 手机用户达到987654321人。 Jan 2 15:04:05.000000 2006",
		"Modes 0755 0644 0600, sizes 300 500 2000, ranges 100-200-3000, barcode 4901234567894",
		"postgres://app:secret@db.example.com/app; ssh ubuntu@host.example.com; pkg@1.2.3-beta.rc; see § 4.2.1.3",
		"Broadcast to ff:ff:ff:ff:ff:ff. Write the SSN as 000-00-0000.",
		"It begins with\n" + pemHeader + "\nand then base64 follows. Keep it safe.",
		"東京の人口は13960000人です。👩‍👩‍👧 ١٢٣",
	} {
		expect(t, g, guard.Options{}, text, text)
	}
}
