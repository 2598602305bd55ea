package jetstream

import (
	"cmp"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/draftgate/draftgate/adapters/access"
)

// A use is something that a client does with a family of subjects.
type use struct {
	verb, family string
	who          access.Rule
}

const (
	publishing  = "publish"
	requesting  = "request"
	subscribing = "subscribe"
	consuming   = "consume"
)

var uses = []use{
	{publishing, inSubjects, access.Producers},
	{requesting, statusSubjects, access.Readers},
	{subscribing, draftSubjects, access.Watchers},
	{requesting, catchupSubjects, access.Watchers},
	{consuming, committedSubjects, access.Consumers},
}

// Access is the subjects' part of the access table.
func Access() (rows []access.Row) {
	for _, u := range uses {
		rows = append(rows, access.Row{What: u.verb + " " + u.family + "<ws>.<id>", Rule: u.who})
	}
	return rows
}

// subjectsOf returns those of a family that are the caller's.
func subjectsOf(c access.Caller, family string) string {
	if c.Operator() {
		return family + "*.*"
	}
	return family + c.Workspace + "." + cmp.Or(c.Viewing, "*")
}

// consumerSubjects are what a consumer's client publishes to. A porter answers them.
var consumerSubjects = []string{
	"$JS.API.INFO", "$JS.API.STREAM.NAMES", "$JS.API.STREAM.INFO." + LedgerStream,
	"$JS.API.CONSUMER.*." + LedgerStream, "$JS.API.CONSUMER.*." + LedgerStream + ".>",
	"$JS.API.CONSUMER.*.*." + LedgerStream + ".>", "$JS.ACK.>", "$JS.FC.>",
}

// operatorSubjects read across workspaces.
var operatorSubjects = []string{"$JS.API.STREAM.LIST", "$JS.API.STREAM.INFO.*", "$JS.API.STREAM.MSG.GET." + LedgerStream}

// permissions tell a client plainly what it may not do. What is out of its reach
// whatever it names as a reply subject is up to its account.
func permissions(c access.Caller) *server.Permissions {
	publish, subscribe := &server.SubjectPermission{}, &server.SubjectPermission{Allow: []string{c.Inbox() + ".>"}}
	if !c.IsView() { // a key has its account to itself, and so the usual inboxes
		subscribe.Allow = append(subscribe.Allow, "_INBOX.>")
	}
	for _, u := range uses {
		switch {
		case u.who.Admit(c) != nil:
		case u.verb == subscribing:
			subscribe.Allow = append(subscribe.Allow, subjectsOf(c, u.family))
			if c.Viewing == "" { // the same subjects, as people also write them
				subscribe.Allow = append(subscribe.Allow, u.family+c.Workspace+".>")
			}
		case u.verb == consuming:
			publish.Allow = append(publish.Allow, consumerSubjects...)
		default:
			publish.Allow = append(publish.Allow, subjectsOf(c, u.family))
		}
	}
	if len(publish.Allow) == 0 { // an empty list would allow everything
		publish.Deny = []string{">"}
	}
	if c.Operator() {
		publish.Allow = append(publish.Allow, operatorSubjects...)
		subscribe = &server.SubjectPermission{Deny: []string{
			inSubjects + ">", frameSubjects + ">", ledgerSubjects + ">", committedSubjects + ">", policySubjects + ">", registerSubjects + ">",
			shelfSubjects + ">", statusSubjects + ">", catchupSubjects + ">", ownInbox + ".>", "$JS.>", nowhere + ">",
		}}
	}
	return &server.Permissions{Publish: publish, Subscribe: subscribe}
}

// under reports whether a subject is a literal one below a prefix.
func under(prefix, subject string) bool {
	return strings.HasPrefix(subject, prefix+".") && server.IsValidPublishSubject(subject)
}

// reserved reports whether a subject is the service's or the server's, so that a client
// may have nothing sent to it.
func reserved(subject string) bool {
	return strings.HasPrefix(subject, "draftgate.") || strings.HasPrefix(subject, "$") || strings.HasPrefix(subject, ownInbox)
}
