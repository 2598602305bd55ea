package browser_test

import (
	"bufio"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/draftgate/draftgate/scenarios/bank"
	"github.com/draftgate/draftgate/scenarios/examples/sandbox"
	"github.com/draftgate/draftgate/scenarios/rig"
)

func TestTheChatOnTheAISDK(t *testing.T) {
	t.Parallel()
	s := sandbox.Test(t, "chat", "node")
	backend := s.Command(t.Context(), "node", "server.js")
	backend.Stderr = t.Output()
	out, err := backend.StdoutPipe()
	rig.Check(t, err)
	rig.Check(t, backend.Start())
	t.Cleanup(func() { _ = backend.Wait() }) // it is interrupted
	_, err = bufio.NewReader(out).ReadString('\n')
	rig.Check(t, err)

	p := newTab(t)
	p.expect("/api/chat", "/draft?") // a reload breaks the stream
	p.visit("http://" + s.Address)
	const answer = "li:last-child"
	ask := func(question string) {
		p.Helper()
		p.sees("button:enabled", "Send")
		p.enter("input", question)
		p.press("button", "Send")
		p.sees("li:nth-last-child(2)", question)
	}
	reload := func() {
		p.Helper()
		p.do(chromedp.Reload())
		p.sees("button:enabled", "Stop")
		p.sees("button:disabled", "Send") // so the stream has been resumed
	}
	newest := func(path string) string {
		return s.Must(t, "GET", "/v1/generations", "").Get("generations.0." + path).Str
	}
	shows := func(label string) {
		p.Helper()
		p.sees(answer+" small", label)
		want := s.Must(t, "GET", "/v1/generations/"+newest("id"), "").Get("draft.text").Str
		p.until("document.querySelector('" + answer + " p').textContent === " + rig.Quote(want))
	}

	// Masking, in both directions.
	ask("Which card do you have for ann@example.org?")
	p.sees(answer, "Your card is [CREDIT_CARD], and receipts go to [EMAIL] each month.")
	if body := s.Model.Asked()[0].Body; !strings.Contains(body, "for [EMAIL]?") {
		t.Errorf("the model was sent %s", body)
	}

	// A reload in mid-answer.
	release := s.Model.Hold()
	ask("How do returns work?")
	p.sees(answer, "Returns are free")
	reload()
	p.sees(answer+" small", "Draft")
	release()
	shows("Ready")

	// An answer that ends while the page is away.
	release = s.Model.Hold()
	ask("And returns from abroad?")
	p.sees(answer, "Returns are free")
	p.visit("about:blank")
	release()
	_, err = s.Await(newest("id"))
	rig.Check(t, err)
	p.visit("http://" + s.Address)
	shows("Ready")

	s.Model.Hold()
	ask("Tell me of returns again.")
	p.sees(answer, "Returns are free")
	p.press("button", "Stop")
	shows("Stopped")

	// A refund waits for a person, also across a reload, and is paid once.
	ask("Refund order 17")
	p.sees(answer, "refund: waits for approval")
	reload()
	if booked := s.Bank.Booked(bank.Transfers); len(booked) > 0 {
		t.Errorf("before the approval the bank booked %v", booked)
	}
	s.Must(t, "POST", "/v1/actions/"+newest("actions.0.id")+"/approve", `{"digest":"`+newest("actions.0.digest")+`"}`)
	p.sees(answer, "refund: succeeded")
	ask("Please refund order 17")
	shows("Done")
	p.look("chat")

	asked := s.Model.Asked()
	if booked := s.Bank.Booked(bank.Transfers); len(booked) != 1 || len(asked) != 6 || p.eval("document.querySelectorAll('li').length") != "12" {
		t.Errorf("six questions made %d requests and %d refunds:\n%s", len(asked), len(booked), p.eval("document.body.innerText"))
	}
	if body := asked[len(asked)-1].Body; strings.Count(body, "Returns are free") != 2 {
		t.Errorf("the model should be reminded of two whole answers on returns, and not of the stopped one: %s", body)
	}
}
