package entity

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/draftgate/draftgate/domain/guard/fold"
)

// A phone number has no checksum. Some shapes are enough on their own; any other
// run of 7 to 15 digits needs words around it that say what it is.
var phone = Entity{
	Name: "phone", Every: true, Token: true, Check: isPhone, Ahead: len(" (mobile)"),
	Expr: `(?:` +
		`\+(?:\d{1,15}| \d{1,3})(?:[ .-]?\(\d{1,5}\)[ .-]?\d{1,10})?(?:[ .-]\d{1,10}){0,6}` + // with a country code
		`|(?:1[ .-]?)?\(\+?\d{2,5}\)[ .-]?\d{2,10}(?:[ .-]\d{2,8}){0,3}` + // with an area code in brackets
		`|(?:1[ .-])?\d{2,6}(?:[ ./-]\d{2,10})(?:[ .-]\d{2,8}){0,3}` +
		`|\d{7,15}` +
		`)(?: ?(?:x|ext\.? ?)\d{1,6})?`,
}

var (
	northAmerican = regexp.MustCompile(`^(?:(?:00)?1[ .-]?)?(?:\(\d{3}\)[ .-]?\d{3}[ .-]?|\d{3}-\d{3}-|\d{3}\.\d{3}\.|[2-9]\d\d \d{3}[ -])\d{4}$`)
	national      = regexp.MustCompile(`^(?:\(?0(?:[1-9]|0[1-9])|\(\+?\d{2,3}\)|1[3-9]\d[ -]\d{4}[ -]\d{4}$)`)
	// Dates, spans of years, decimals, addresses and social security numbers.
	notPhone = regexp.MustCompile(`^(?:(?:19|20)\d\d[./-][01]\d[./-][0-3]\d(?: |$)|[0-3]\d[./-][0-3]\d[./-](?:19|20)\d\d(?: |$)` +
		`|(?:19|20)\d\d[ /-](?:19|20)\d\d$|\+?\d+\.\d{1,6}$|\d{1,3}(?:\.\d{1,3}){3}$|\d{3}-\d\d-\d{4}$)`)

	phoneLabels = words(`phone phones telephone tel ph mobile mob cell cellphone fax landline hotline helpline whatsapp
		telefon telefono teléfono téléphone telefone telefoon tél handy móvil celular cellulare portable телефон тел`)
	// placeLabels name a line only where they stand as a label: "Office: 555 0100".
	placeLabels = words(`office home work desk direct contact`)
	dialVerbs   = words(`call dial`)
	phoneVerbs  = words(`call calls called calling ring text texts texted texting sms message messages reach reached
		reachable contact contacted dialing dial dialed dialled answer answering phoned`)
	prepositions = words(`at on to me us`)
	owners       = words(`my your his her our their contact`)
)

func isPhone(c Candidate) bool {
	number := c.Text
	if i := strings.IndexAny(number, "xe"); i >= 0 {
		number = strings.TrimSpace(number[:i])
	}
	count := countDigits(number)
	international := number[0] == '+'
	switch {
	case count < 7 || count > 15 || c.continuesRight(".-:") || c.isAmount():
		return false
	case !international && c.continuesLeft(".-") || notPhone.MatchString(number):
		return false
	case strings.Count(number, ".") == 1 && !strings.ContainsAny(number, " -("):
		return announcedAsPhone(c) // it could be a decimal
	case international && count >= 10:
		return strings.TrimLeft(number, "+ ")[0] != '0'
	case northAmerican.MatchString(number):
		return !otherLabels.has(c.label()) || announcedAsPhone(c)
	case c.continuesLeft(" ") && !international:
		return false
	}
	if national.MatchString(number) && !c.continuesRight(" ") && !otherLabels.has(c.label()) {
		// A leading zero or an area code, written in groups.
		if number[0] == '(' && count >= 8 || count >= 10 && count <= 13 && count < len(number) {
			return true
		}
	}
	return announcedAsPhone(c) || count < len(number) && labelledAfter(c)
}

// announcedAsPhone knows "Phone: …", "my number is …" and "call Ann at …".
func announcedAsPhone(c Candidate) bool {
	label := c.label()
	switch {
	case phoneLabels.has(label):
		return true
	case dialVerbs.has(label) && strings.HasSuffix(strings.TrimRight(c.Before, " *:"), label):
		return true
	case placeLabels.has(label) && at(strings.TrimRight(c.Before, " *"), -1) == ':':
		return true
	case prepositions.has(label) && (c.near(5, phoneVerbs) || c.near(4, phoneLabels)):
		return true
	case !strings.ContainsFunc(label, fold.IsLetter) && c.mentions("電話", "电话", "携帯", "手机", "手機", "전화", "휴대폰", "연락처"):
		return true
	}
	afterNumber := false
	for word := range c.wordsBefore() {
		if afterNumber && owners.has(word) || !fillers.has(word) {
			return afterNumber && owners.has(word)
		}
		afterNumber = afterNumber || strings.EqualFold(word, "number")
	}
	return false
}

// labelledAfter knows "555 0100 (mobile)", but not "1 200 000 mobile users".
func labelledAfter(c Candidate) bool {
	rest := strings.TrimLeft(c.After, " (-")
	after := strings.TrimLeftFunc(rest, unicode.IsLetter)
	word := rest[:len(rest)-len(after)]
	return (phoneLabels.has(word) || placeLabels.has(word)) && at(after, 0) != ' ' && at(after, 0) != ':'
}
