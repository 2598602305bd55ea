// Package client talks to a draftgate server over HTTP.
//
// Make one [Client] and share it:
//
//	c, err := client.New("http://127.0.0.1:8750", token)
//
// # Producing
//
// [Client.Open] begins a generation. If you have a provider's raw response, hand
// it to [Client.PostStream]. If you have deltas, [Client.Produce] gives you a
// [Producer], which numbers them, adds the checksum, and sends them again if the
// server restarts. [Client.PostEvents] takes events that are numbered already.
//
// Each ends with a view of the generation. An answer that was cut short or broke
// a rule is not an error: it is a view with no Result, and a Reason.
//
// # Showing
//
// [Client.Watch] follows a draft, and resumes by itself when the connection drops.
// A draft may be shown, but nothing may be done on the strength of it.
//
// # Relying
//
// [Client.Wait] holds until one generation is decided. [Client.Consume] delivers
// every committed result in order, from a cursor that you keep. [Client.Records]
// and [Client.Ledger] give the records behind them, to verify for yourself.
//
// # Errors
//
// Every refusal is a [*domain.Error], so callers branch on its code:
//
//	if domain.Is(err, domain.CodeNotFound) { … }
//
// A server that cannot be reached has the code [domain.CodeUnavailable], and also
// matches [ErrUnreachable]. When the context ends, the error is the context's.
package client
