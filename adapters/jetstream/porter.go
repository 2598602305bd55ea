package jetstream

import (
	"cmp"
	"encoding/json" // as the server decodes, so that both read a request alike
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/draftgate/draftgate/adapters/access"
)

// porter stands in one key's account and carries its JetStream requests to the
// service's. Permissions see only subjects, while a consumer's filter and the place
// where it delivers are in the body.
//
// It gives the consumers of a key that is no operator's a prefix, which the client
// does not see. So they have names to themselves, and can name no others.
type porter struct {
	caller           access.Caller
	account, streams *server.Account
	inside, service  *nats.Conn
}

const (
	consumerAPI = "$JS.API.CONSUMER."
	// maxConsumers keeps one key from using up the 1000 that the ledger may have.
	maxConsumers = 64
	// toOperators, before a subject, leads to that subject in the operators' accounts.
	// An import does not reach subscriptions that are older than it, so one that was
	// made for each new consumer could come too late.
	toOperators = ownInbox + "_OPERATORS."
)

func (p *porter) start() error {
	err := p.account.AddStreamImport(p.streams, p.caller.Inbox()+".>", "")
	if err == nil && p.caller.Operator() {
		err = p.account.AddMappedStreamImport(p.streams, toOperators+">", ">")
	}
	if err != nil {
		return err
	}
	if _, err := p.inside.Subscribe("$JS.>", p.handle); err != nil {
		return err
	}
	return p.inside.Flush()
}

// route returns the subject on which the service's account reaches one of the client's.
// A key is reached at its inboxes, and an operator's at any subject that is not reserved.
func (p *porter) route(subject string) (string, error) {
	switch {
	case subject == "" || under(p.caller.Inbox(), subject):
		return subject, nil
	case !p.caller.Operator():
		return "", fmt.Errorf("this key's consumers deliver only below %s; connect with that as the inbox prefix", p.caller.Inbox())
	case reserved(subject) || !server.IsValidPublishSubject(subject):
		return "", errors.New("a consumer cannot deliver to a wildcard, or to a subject that begins with draftgate, $ or " + ownInbox)
	}
	return toOperators + subject, nil
}

func (p *porter) prefix() string {
	if p.caller.Operator() {
		return ""
	}
	return access.Handle(p.caller.Key) + "_"
}

// handle trusts no subject: a reply that the client aimed may have brought it.
func (p *porter) handle(m *nats.Msg) {
	if !carriable(m) || !server.IsValidPublishSubject(m.Subject) && !strings.HasPrefix(m.Subject, consumerAPI+"CREATE.") {
		return
	}
	tokens := strings.Split(m.Subject, ".")
	if name, ok := strings.CutPrefix(m.Subject, consumerAPI+"MSG.NEXT."+LedgerStream+"."); ok {
		p.pass(consumerAPI+"MSG.NEXT."+LedgerStream+"."+p.prefix()+name, m)
	} else if tokens[1] == "ACK" || tokens[1] == "FC" {
		if tokens = tokens[2:]; len(tokens) > 2 && tokens[0] == "_" { // the form with a domain and an account
			tokens = tokens[2:]
		}
		if len(tokens) > 1 && tokens[0] == LedgerStream && strings.HasPrefix(tokens[1], p.prefix()) {
			p.pass(m.Subject, m)
		}
	} else if m.Reply != "" {
		answer, err := p.answer(m.Subject, m.Data)
		if err != nil {
			refusal, ok := errors.AsType[*server.ApiError](err)
			if !ok {
				refusal = &server.ApiError{Code: 403, ErrCode: uint16(server.JSBadRequestErr), Description: err.Error()}
			}
			refusal.Description = strings.ReplaceAll(refusal.Description, p.prefix(), "")
			answer = server.ApiResponse{Error: refusal}
		}
		if data, err := json.Marshal(answer); err == nil {
			_ = m.Respond(data) // fails only once the key has ended
		}
	}
}

// pass hands on a pull or an acknowledgement. What comes of it goes straight to the
// client, so it must be aimed at the client's own account.
func (p *porter) pass(subject string, m *nats.Msg) {
	if reply, err := p.route(m.Reply); err == nil {
		_ = p.service.PublishMsg(&nats.Msg{Subject: subject, Reply: reply, Data: m.Data}) // fails only at shutdown
	} else {
		_ = m.RespondMsg(&nats.Msg{Header: nats.Header{"Status": {"403"}, "Description": {err.Error()}}})
	}
}

// ask makes a request in the service's account.
func (p *porter) ask(subject string, request []byte, answer any) error {
	m, err := p.service.Request(subject, request, requestTimeout)
	if err != nil {
		return &server.ApiError{Code: 503, Description: "JetStream does not answer"}
	}
	var head server.ApiResponse
	if err := cmp.Or(json.Unmarshal(m.Data, &head), json.Unmarshal(m.Data, answer)); err != nil || head.Error == nil {
		return err
	}
	return head.Error
}

func (p *porter) answer(subject string, request []byte) (any, error) {
	var whole json.RawMessage
	if rest, ok := strings.CutPrefix(subject, consumerAPI); ok {
		verb, rest, _ := strings.Cut(strings.TrimPrefix(rest, "DURABLE."), ".")
		stream, rest, _ := strings.Cut(rest, ".")
		if name, _, _ := strings.Cut(rest, "."); stream == LedgerStream {
			return p.answerOfConsumer(verb, name, request)
		}
	}
	switch {
	case subject == "$JS.API.STREAM.NAMES", p.caller.Operator() && (subject == "$JS.API.INFO" ||
		slices.ContainsFunc(operatorSubjects, func(s string) bool { return server.SubjectMatchesFilter(subject, s) })):
		return &whole, p.ask(subject, request, &whole)
	case subject == "$JS.API.INFO":
		return server.JSApiAccountInfoResponse{JetStreamAccountStats: &server.JetStreamAccountStats{}}, nil
	case subject == "$JS.API.STREAM.INFO."+LedgerStream:
		var info server.JSApiStreamInfoResponse
		if err := p.ask(subject, nil, &info); err != nil {
			return nil, err
		}
		info.State = server.StreamState{} // it counts the records of every workspace
		return info, nil
	}
	return nil, errors.New("no key may make this request")
}
