package browser_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/rig"
)

const consoleConfig = `
policies:
  support:
    guardrails: [{preset: pii_shield}]
    tools:
      transfer:
        schema: {type: object, properties: {euros: {type: integer}, to: {type: string}, account: {type: integer}}}
        describe: "Pay {{.euros}} EUR to {{.to}}"
        run: {url: %q, secret_file: %q, timeout: 2s}
`

const hostile = `<img src=x onerror="window.pwned=1"><script>window.pwned=1</script>[x](javascript:pwned=1)`

// console is a tab that is signed in to a server with a mock bank.
type console struct {
	*tab
	server *rig.Server
	bank   *bank.Bank
}

func (c console) post(path, body string) {
	c.Helper()
	c.server.Must(c, "POST", path, body)
}

func (c console) feed(id string, events ...string) {
	c.Helper()
	c.post("/v1/generations/"+id+"/events", rig.Lines(events...))
}

func (c console) signIn(token string) {
	c.Helper()
	c.enter("[name=key]", token)
	c.enter("[name=actor]", "Zoë 李")
	c.press("button", "Sign in")
}

func (c console) open(route string) { c.Helper(); c.eval("location.hash = " + rig.Quote("#/"+route)) }

// TestTheConsole has one browser, since starting one is the slowest step. Its
// parts run in order, and the lists count what the earlier ones made.
func TestTheConsole(t *testing.T) {
	t.Parallel()
	c := console{tab: newTab(t), bank: bank.New()}
	tool := httptest.NewServer(c.bank)
	t.Cleanup(tool.Close)
	secret := filepath.Join(t.TempDir(), "secret")
	rig.Check(t, os.WriteFile(secret, []byte(c.bank.Secret), 0o600))
	c.server = rig.Node(t, fmt.Sprintf(consoleConfig, tool.URL+"/transfers", secret))
	for _, part := range []func(){c.entry, c.drafts, c.hostileText, c.inbox, c.erasure, c.lists, c.policies, c.keys} {
		part()
	}
	c.visit("about:blank") // before the server stops under it
}

func (c console) entry() {
	c.expect("status of 401")
	c.visit(c.server.URL + "/console#code=NOTACODE")
	c.sees(".alert", "has been used or has expired")
	c.signIn("wrong")
	c.sees(".alert", "key")
	c.look("sign-in")
	c.signIn(c.server.Token)
	c.sees("main", "No generation was opened")

	second := openTab(c.ctx, c.T)
	second.visit(c.server.URL + "/console#/inbox")
	second.sees("main", "Nothing needs you")
	second.visit("about:blank")
	_, err := chromedp.Call(c.ctx, page.BringToFront, cdp.Empty{})
	rig.Check(c, err)
}

func (c console) drafts() {
	c.feed("live", rig.Open(`{"policy":"support","session":"chat-7","principal":"mia"}`), rig.Delta(1, "I have sent the label to mia@example.com, and the parcel "))
	c.open("generations")
	c.press("a", "live")
	c.sees(".draft.open", "to [EMAIL], and")
	c.sees(".draft .badge", "Draft")
	c.feed("live", rig.Delta(2, "will be collected tomorrow between nine and "))
	c.sees(".draft.open", "collected tomorrow")
	c.sees(".machine .current", "buffered")
	c.look("generation-live")
	c.press(".draft button", "Stop")
	c.sees(".draft.ended", "Interrupted draft")
	c.sees(".draft.ended", "collected tomorrow")
	c.sees(".machine .current", "cancelled")
	c.sees("td", "email")
	c.sees("dd", "Zoë 李")
	c.lacks("main", "Ready")
	c.look("generation-stopped")

	c.feed("edited", rig.Answer(`{"policy":"support","session":"chat-8"}`, "Your refund is on its way.")...)
	c.open("generations/edited")
	c.sees(".draft.committed", "Ready")
	c.press("button", "Edit")
	c.enter("dialog textarea", "Your refund arrives on Monday.")
	c.press("dialog button", "Commit")
	c.sees(".draft", "Version 2 has replaced it")
	c.sees(".prose", "arrives on Monday")
	c.sees("td", "Zoë 李")
	c.look("generation-edited")
	c.press("button", "Retract")
	c.enter("dialog input", "wrong day")
	c.press("dialog button", "Retract")
	c.sees(".draft", "retracted")
	c.lacks("main", "Ready")
}

// pay commits a call to transfer.
func (c console) pay(id, text, label, arguments string) {
	c.Helper()
	c.feed(id, rig.Open(`{"policy":"support","operation":"`+id+`","principal":`+rig.Quote(label)+`,"session":`+rig.Quote(label)+`}`), rig.Delta(1, text),
		`{"seq":2,"type":"delta","item":"c","kind":"tool_call","call_id":"c","name":"transfer","text":`+rig.Quote(arguments)+`}`, rig.End(3, text+arguments))
}

func (c console) hostileText() {
	c.pay("hostile", hostile, hostile, `{"euros":1,"to":`+rig.Quote(hostile+"\u202e")+`}`)
	for _, place := range [][2]string{{"generations/hostile", ".draft .text"}, {"generations", "td"}, {"inbox", ".action h3"}} {
		c.open(place[0])
		c.sees(place[1], hostile)
		c.until(`!window.pwned && !document.querySelector("main img, main script, main a[href^=javascript]")`)
	}
	c.sees(".action pre", `\u{202e}`)
	c.press("button", "Deny")
	c.sees(".action .badge", "denied")

	// Even a mistake in the console could not make markup.
	c.expect("TrustedHTML")
	c.until(`(() => { try { document.body.innerHTML = "<b>" } catch { return true } })()`)
}

func (c console) inbox() {
	c.bank.Next(bank.Transfers, bank.Fault{Book: true, Drop: true})
	c.pay("refund", "I will refund the order.", "mia", `{"euros":40,"to":"Mia Roth","account":12345678901234567891}`)
	c.open("generations/refund")
	c.sees(".action pre", "12345678901234567891")
	c.look("generation-action")
	c.open("inbox")
	c.sees("h1", "Inbox")
	c.press(".action button", "Approve")
	c.sees(".action .badge", "unknown")
	c.pay("invoice", "I will pay the invoice.", "noor", `{"euros":1250,"to":"Alder Print"}`)
	c.sees(".action", "Alder Print")
	c.look("inbox")
	c.press("button", "It happened")
	c.press("dialog button", "Record it")
	c.sees(".action .badge", "succeeded")
	if booked := c.bank.Booked(bank.Transfers); len(booked) != 1 {
		c.Errorf("the bank booked %v", booked)
	}
}

func (c console) erasure() {
	c.open("generations/refund")
	c.sees(".action", "Mia Roth")
	c.post("/v1/generations/refund/erase", "")
	c.sees("main", "has been erased")
	c.until(`!/Mia Roth|refund the order|Ready/.test(document.body.innerText)`)
}

func (c console) lists() {
	c.feed("broken", rig.Open("{}"), rig.Delta(1, "It began"), `{"seq":2,"type":"end","status":"incomplete","reason":"length"}`)
	c.open("generations")
	c.sees("td", "none: length")
	c.look("generations")
	c.enter("[name=session]", "chat-7")
	c.until(`document.querySelectorAll("tbody tr").length === 1 && location.hash.endsWith("?session=chat-7")`)
	c.enter("[name=state]", "failed")
	c.sees("main", "No generation fits")

	c.open("matches")
	c.sees("td", "email")
	c.look("matches")
	c.enter("[name=action]", "block")
	c.sees("main", "No match fits")

	c.open("overview")
	c.sees(".figure", "66.6%committed")
	c.sees(".outcomes", "incomplete length")
	c.sees(".plot", "Time to first fragment")
	c.look("overview")

	c.expect("status of 404")
	c.open("generations/absent")
	c.sees(".alert", "no generation")
}

func (c console) policies() {
	c.open("policies/support")
	c.sees("main", "comes from the config file")
	c.until(`document.querySelector(".editor textarea").readOnly`)
	c.lacks("button", "Save")

	c.open("policies")
	c.enter("main input", "tickets")
	c.press("button", "New policy")
	const valid = "guardrails:\n  - preset: pii_shield\n  - {name: ticket, type: regex, pattern: 'TKT-\\d+', action: mask}\n"
	c.expect("status of 400")
	c.enter(".editor textarea", strings.Replace(valid, "action:", "akshun:", 1))
	c.press("button", "Save version")
	c.sees(".alert", "akshun")
	c.sees(".gutter mark", "3")
	c.look("policy-invalid")
	if reply, err := c.server.Try("GET", "/v1/policies/tickets", ""); err != nil || reply.OK() {
		c.Errorf("an invalid policy was saved: %v %v", reply, err)
	}

	c.enter(".editor textarea", valid)
	c.focus("[role=tab]", "Editor")
	c.do(chromedp.KeyEvent(kb.ArrowRight))
	c.enter("[name=sample]", "Grüße 🙂, TKT-42 is for mia@example.com.")
	c.press("button", "Run test")
	c.until(`[...document.querySelectorAll(".prose mark")].map(m => m.textContent).join() === "TKT-42,mia@example.com"`)
	c.look("policy-test")
	c.eval(find("[role=tab]", "Eval") + ".click()")
	c.press("button", "Run eval")
	c.sees("td", "credit_card")
	c.look("policy-eval")

	c.eval(find("[role=tab]", "Editor") + ".click()")
	c.press("button", "Save version")
	c.sees("[role=status]", "Version")
	c.enter(".editor textarea", valid+"show_reasoning: true\n")
	c.press("button", "Save version")
	c.sees("[role=status]", "Version")
	c.eval(find("[role=tab]", "Versions") + ".click()")
	c.until(`document.querySelectorAll("[role=tabpanel]:not([hidden]) tbody tr").length === 2`)
	c.look("policy-versions")
	c.open("policies")
	c.sees("td", "tickets")
	c.look("policies")
}

func (c console) keys() {
	c.open("keys")
	c.enter("[name=name]", "web")
	c.eval(`document.querySelector("[value=approver]").click()`)
	c.press("button", "Create key")
	c.sees(".token", "")
	token := c.eval(`document.querySelector(".token").textContent`)
	c.press("td button", "Set policy")
	c.enter("dialog select", "tickets")
	c.press("dialog button", "Attach")
	c.sees("td", "tickets")
	c.look("keys")

	c.press("button", "Sign out")
	c.signIn(token)
	c.sees("nav a", "Inbox")
	c.lacks("nav a", "Keys")
	c.open("keys")
	c.sees("main", "no such page for the key web")

	c.press("button", "Sign out")
	c.signIn(c.server.Token)
	c.press("td button", "Revoke")
	c.press("dialog button", "Revoke")
	c.sees("td .badge", "revoked")
	if reply, err := c.server.Try("GET", "/v1/me", "", "Authorization: Bearer "+token); err != nil || reply.OK() {
		c.Errorf("a revoked key works: %v %v", reply, err)
	}
}
