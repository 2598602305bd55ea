package entity

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

var creditCard = Entity{
	Name: "credit_card", Every: true, Token: true, Check: isCard, Ahead: 2,
	Expr: `\d{12,19}|` + cardGroups(` {1,2}`) + `|` + cardGroups(`-`) + `|` + cardGroups(`\.`) + `|` + cardGroups(` - `),
}

// cardGroups allows the ways in which numbers are printed on cards.
func cardGroups(separator string) string {
	return strings.ReplaceAll(`\d{4}_(?:\d{6}_\d{4,5}|\d{4}_\d{4}(?:\d|_\d{1,3}|_\d{4}(?:_\d{1,3})?)?)`, "_", separator)
}

// issuers lists ranges of leading digits, and the lengths in common use there.
var issuers = []struct {
	from, to string
	lengths  []int
}{
	{"4", "4", []int{13, 16, 19}},       // Visa
	{"51", "55", []int{16}},             // Mastercard
	{"2221", "2720", []int{16}},         // Mastercard
	{"34", "34", []int{15}},             // American Express
	{"37", "37", []int{15}},             // American Express
	{"300", "305", []int{14, 16}},       // Diners Club
	{"36", "36", []int{14, 16}},         // Diners Club
	{"38", "39", []int{14, 16}},         // Diners Club
	{"35", "35", []int{16, 19}},         // JCB
	{"2200", "2204", []int{16, 19}},     // Mir
	{"50", "50", []int{16, 18, 19}},     // Maestro, Elo, Verve
	{"56", "58", []int{16, 18, 19}},     // Maestro
	{"60", "67", []int{16, 17, 18, 19}}, // Discover, UnionPay, RuPay, Maestro
}

var cardWords = words(`card cards cc ccn pan creditcard visa mastercard amex maestro discover jcb diners unionpay debit
	karte kreditkarte kartennummer carte tarjeta carta cartão карта карты`)

// isCard asks for a known issuer or a word such as "card", because one random
// number in ten passes the Luhn check.
func isCard(c Candidate) bool {
	if !luhn(c.Text) || c.continuesLeft(".-") || c.continuesRight(".") || c.isAmount() || strings.Trim(c.Text, "0 .-") == "" {
		return false
	}
	if c.near(6, cardWords) || c.mentions("カード", "卡号", "卡號", "信用卡", "银行卡", "銀行卡", "借记卡", "储蓄卡", "카드") {
		return true
	}
	digits := digitsOf(c.Text)
	for _, issuer := range issuers {
		if prefix := digits[:len(issuer.from)]; prefix >= issuer.from && prefix <= issuer.to {
			return slices.Contains(issuer.lengths, len(digits)) && (len(digits) < len(c.Text) || !c.isOther())
		}
	}
	return false
}

var iban = Entity{Name: "iban", Every: true, Token: true, Expr: ibanExpr(), Check: func(c Candidate) bool {
	plain := strings.ToUpper(strings.NewReplacer(" ", "", "-", "").Replace(c.Text))
	return slices.Contains(strings.Fields(ibanCountries[len(plain)]), plain[:2]) && mod97(plain[4:]+plain[:4]) == 1
}}

// ibanCountries lists the countries by the length of their IBANs.
var ibanCountries = map[int]string{
	15: "NO",
	16: "BE",
	18: "DK FI FK FO GL NL SD",
	19: "MK SI",
	20: "AT BA EE KZ LT LU MN XK",
	21: "CH HR LI LV",
	22: "BG BH CR DE GB GE IE ME RS VA",
	23: "AE GI IL IQ OM SO TL",
	24: "AD CZ ES MD PK RO SA SE SK TN VG",
	25: "LY PT ST",
	26: "IS TR",
	27: "BI DJ FR GR IT MC MR SM",
	28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
	29: "BR EG PS QA UA",
	30: "JO KW MU YE",
	31: "MT SC",
	32: "LC",
	33: "RU",
}

// ibanExpr spells the countries out, so that little else is ever held back.
func ibanExpr() string {
	var forms []string
	for _, length := range slices.Sorted(maps.Keys(ibanCountries)) {
		countries := strings.ReplaceAll(ibanCountries[length], " ", "|")
		forms = append(forms, fmt.Sprintf(`(?:%s|%s)\d\d(?:[ -]?[A-Za-z0-9]){%d}`, countries, strings.ToLower(countries), length-4))
	}
	return strings.Join(forms, "|")
}

var bitcoinAddress = Entity{
	Name: "bitcoin_address", Every: true, Token: true,
	Expr: `[13][1-9A-HJ-NP-Za-km-z]{25,34}|bc1[02-9ac-hj-np-z]{11,71}|BC1[02-9AC-HJ-NP-Z]{11,71}`,
	Check: func(c Candidate) bool {
		if isDigit(c.Text[0]) {
			return base58Check(c.Text)
		}
		return bech32(strings.ToLower(c.Text))
	},
}
