package main

import (
	"github.com/alecthomas/kong"
)

// commands is the whole command line, in the order of its help.
type commands struct {
	Demo  demoCmd  `cmd:"" help:"Show what draftgate does. Needs nothing else running."`
	Serve serveCmd `cmd:"" help:"Run the server."`

	Completion completionCmd `cmd:"" help:"Print a script that completes commands in bash, zsh or fish."`

	Ingest  ingestCmd  `cmd:"" group:"Generations" help:"Feed a provider's stream or events; show the draft, then the verdict."`
	List    listCmd    `cmd:"" group:"Generations" help:"List generations, newest first."`
	Show    showCmd    `cmd:"" group:"Generations" help:"Show one generation."`
	Watch   watchCmd   `cmd:"" group:"Generations" help:"Follow a draft as it is written."`
	Cancel  cancelCmd  `cmd:"" group:"Generations" help:"Stop a generation, unless it is decided first."`
	Edit    editCmd    `cmd:"" group:"Generations" help:"Commit a person's text as a new version."`
	Retract retractCmd `cmd:"" group:"Generations" help:"Take back a version, and close its actions that have not been sent."`

	Actions    actionsCmd    `cmd:"" group:"Actions" help:"List the actions that wait for approval or are unknown."`
	Approve    approveCmd    `cmd:"" group:"Actions" help:"Show what an action would do, and ask whether it may."`
	Deny       denyCmd       `cmd:"" group:"Actions" help:"Close an action that waits for approval."`
	Resolve    resolveCmd    `cmd:"" group:"Actions" help:"Say what became of an unknown action."`
	Compensate compensateCmd `cmd:"" group:"Actions" help:"Undo an action that has succeeded."`

	Key struct {
		Create keyCreateCmd `cmd:"" help:"Make a key, and print its token once."`
		List   keyListCmd   `cmd:"" help:"List the keys."`
		Revoke keyRevokeCmd `cmd:"" help:"End a key, its view tokens and their connections."`
	} `cmd:"" group:"Operations" help:"Manage keys."`

	Erase eraseCmd `cmd:"" group:"Operations" help:"Remove the content of a generation, or of all of a principal's. The history stays."`

	Backup  backupCmd  `cmd:"" group:"Operations" help:"Save a running server's ledger, drafts and secrets to a file."`
	Restore restoreCmd `cmd:"" group:"Operations" help:"Put a backup into an empty data folder or NATS cluster."`

	Guard struct {
		Test guardTestCmd `cmd:"" help:"Run a text through a policy. Exits with 3 if it is blocked."`
		Eval guardEvalCmd `cmd:"" help:"Score a policy on a labelled corpus."`
	} `cmd:"" group:"Guardrails" help:"Prove a policy before it ships."`
	Matches matchesCmd `cmd:"" group:"Guardrails" help:"List what the guardrails have matched, newest first."`

	Audit struct {
		Export     exportCmd     `cmd:"" help:"Write records to standard output, one a line."`
		Checkpoint checkpointCmd `cmd:"" help:"Verify, and print a hash of the history so far to keep elsewhere."`
		Replay     replayCmd     `cmd:"" help:"Derive one generation again from its records."`
		Verify     verifyCmd     `cmd:"" help:"Check the seal and the chain of every record."`
	} `cmd:"" group:"Operations" help:"Check the ledger."`
	Config struct {
		Check configCheckCmd `cmd:"" help:"Check a configuration file."`
	} `cmd:"" group:"Operations" help:"Work with the configuration."`
	Reload  reloadCmd  `cmd:"" group:"Operations" help:"Have a running server read its configuration again."`
	Rebuild rebuildCmd `cmd:"" group:"Operations" help:"Make a stopped server's projections again from its ledger."`

	Version kong.VersionFlag `help:"Print the version."`
}
