package main

import (
	"embed"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

//go:embed completion
var completionScripts embed.FS

// completeWord is what the scripts put before the words typed so far. They know no
// command themselves, so a saved script stays right across upgrades.
const completeWord = "__complete"

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCmd) Run(t *terminal) error {
	script, err := completionScripts.ReadFile("completion/draftgate." + c.Shell)
	t.printf("%s", safe(script))
	return err
}

// complete prints what the last word may become, each with a tab and its help. Where
// it prints nothing, the shell offers files.
func (t *terminal) complete(node *kong.Node, words []string) {
	last := len(words) - 1
	typed := strings.TrimPrefix(words[last], "=") // bash makes a word of the sign
	offer := func(word, help string) {
		if strings.HasPrefix(word, typed) {
			t.linef("%s\t%s", word, help)
		}
	}
	values := func(prefix string, of *kong.Value) {
		if of.Enum != "" {
			for _, value := range of.EnumSlice() {
				offer(prefix+value, "")
			}
		}
	}
	node, pending, arguments := follow(node, words[:last])
	name, _, joined := strings.Cut(typed, "=")
	switch flag := flagNamed(node, name); {
	case pending != nil:
		values("", pending.Value)
	case joined && flag != nil:
		values(name+"=", flag.Value)
	case strings.HasPrefix(typed, "-"):
		for _, flag := range slices.Concat(node.AllFlags(true)...) {
			offer("--"+flag.Name, flag.Help)
		}
	case arguments < len(node.Positional):
		values("", node.Positional[arguments])
	default:
		for _, child := range node.Children {
			offer(child.Name, child.Help)
		}
	}
}

// follow returns the command that words name, the flag that still lacks its value, and
// the number of arguments. Unlike the parser, it passes over mistakes.
func follow(node *kong.Node, words []string) (_ *kong.Node, pending *kong.Flag, arguments int) {
	for _, word := range words {
		child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "=":
		case pending != nil:
			pending = nil
		case strings.HasPrefix(word, "--"):
			if flag := flagNamed(node, word); flag != nil && !flag.IsBool() {
				pending = flag
			}
		case child >= 0:
			node = node.Children[child]
		default:
			arguments++
		}
	}
	return node, pending, arguments
}

func flagNamed(node *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		if "--"+flag.Name == word {
			return flag
		}
	}
	return nil
}
