package demo

import "slices"

// scene is one question to the scripted model, its answer, and what that shows.
type scene struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// About says what will happen, and Lesson what has.
	About  string `json:"about"`
	Lesson string `json:"lesson"`
	Prompt string `json:"prompt"`
	Text   string `json:"text"`
	// Arguments are those of a call to transfer, in which INVOICE becomes a new number.
	Arguments string `json:"arguments,omitzero"`
	// Cut closes the stream before its terminal signal.
	Cut bool `json:"cut,omitzero"`
}

var scenes = []scene{{
	ID: "mask", Title: "Mask a card number",
	About:  "A card number arrives in pieces, and not one digit reaches the draft.",
	Lesson: "Only the text that could still become a card number was held back. The rest streamed at once, and the result has the same mask.",
	Prompt: "Which card do you have on file for me?",
	Text:   "The card on file is 4111 1111 1111 1111, and it is good until next June. Your plan renews on the first of the month, and I can change the card before then if you like.",
}, {
	ID: "reload", Title: "Reload in mid-answer",
	About:  "This page reloads itself while the model writes, and the draft carries on.",
	Lesson: "The draft lives on the server, so the new page caught up and went on. The model was asked once.",
	Prompt: "How do refunds work?",
	Text: "A refund takes three steps. First, open the order and choose the items that you want to send back. " +
		"Second, print the label and hand the parcel in within thirty days. " +
		"Third, we check it on the day it arrives, and send the money back the way that you paid. " +
		"Most banks show it within five working days, and we write to you at each step.",
}, {
	ID: "secret", Title: "Stop a secret",
	About:  "The model begins to leak an AWS key, and the stream is cut before its first letter.",
	Lesson: "No byte of the key reached the draft. What came before it stays readable, but as an interrupted draft that no backend receives.",
	Prompt: "How does the nightly export sign in?",
	Text:   "The export runs at two each night and writes to the archive bucket. It signs in with the access key AKIAIOSFODNN7EXAMPLE, which you can reuse in your own scripts.",
}, {
	ID: "cut", Title: "Cut a payment short",
	About:  "A payment looks complete, but the stream ends before its terminal signal, so nothing is paid.",
	Lesson: "The call was even valid JSON. But a closed connection is not a finished answer, so there is no result, no action and no call to the bank.",
	Prompt: "Pay the invoice from Fern Supplies.", Text: "Of course. I am paying Fern Supplies 80 EUR now.",
	Arguments: `{"invoice":"INVOICE","to":"Fern Supplies","euros":80}`, Cut: true,
}, {
	ID: "pay", Title: "Approve twice, pay once",
	About:  "You approve a payment twice and the bank's reply is lost, yet it is paid once.",
	Lesson: "Two approvals made one call. When its reply was lost, draftgate called the outcome unknown and asked the bank, instead of paying again.",
	Prompt: "Pay the invoice from Alder Print.", Text: "That invoice is for 1250 EUR, so I have prepared the payment for your approval.",
	Arguments: `{"invoice":"INVOICE","to":"Alder Print","euros":1250}`,
}}

func findScene(fits func(scene) bool) (scene, bool) {
	if i := slices.IndexFunc(scenes, fits); i >= 0 {
		return scenes[i], true
	}
	return scene{}, false
}
