package entity

import "strings"

const monthAndDay = `(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])`

var (
	ssnWords = words(`ssn ssns ss itin`)
	// personalIDs make an "id" a person's.
	personalIDs = words(`tax taxpayer national government federal personal`)
)

var ssn = Entity{
	Name: "ssn", Every: true, Token: true, Ahead: 2,
	Expr: `\d{3}(?:-\d\d-| \d\d |\.\d\d\.|\d\d)\d{4}`,
	Check: func(c Candidate) bool {
		if !c.standsAlone() || strings.Trim(c.Text, "0 .-") == "" {
			return false
		}
		if c.near(5, ssnWords) || c.mentions("social security", "social_security") {
			return true
		}
		// Without a label, only the usual form of a number that can be issued.
		d := digitsOf(c.Text)
		issued := d[:3] != "000" && d[:3] != "666" && d[3:5] != "00" && d[5:] != "0000"
		return issued && (!c.isOther() || c.near(3, personalIDs)) &&
			(c.Text[3] == '-' || c.Text[3] == ' ' && !c.continuesLeft(" ") && !c.continuesRight(" "))
	},
}

var jpMyNumber = Entity{
	Name: "jp_mynumber", Every: true, Token: true, Ahead: 2,
	Expr: `\d{4}(?: \d{4} |-\d{4}-|\d{4})\d{4}`,
	Check: func(c Candidate) bool {
		d := digitsOf(c.Text)
		check := (11 - weighted(d, 6, 5, 4, 3, 2, 7, 6, 5, 4, 3, 2)%11) % 11 % 10
		inLongerRun := len(d) < len(c.Text) && (c.continuesLeft(" ") || c.continuesRight(" "))
		return check == int(d[11]-'0') && c.standsAlone() && !inLongerRun && !c.isAmount() &&
			strings.Trim(d, "0") != "" && !c.isOther()
	},
}

// Numbers issued since October 2020 have no check digit, so the hyphenated form
// counts without one.
var krRRN = Entity{
	Name: "kr_rrn", Every: true, Token: true, Ahead: 2,
	Expr: `\d\d` + monthAndDay + `(?:-| - | )?[1-8]\d{6}`,
	Check: func(c Candidate) bool {
		d := digitsOf(c.Text)
		check := (11 - weighted(d, 2, 3, 4, 5, 6, 7, 8, 9, 2, 3, 4, 5)%11) % 10
		valid, labelled := check == int(d[12]-'0'), c.mentions("주민", "등록번호", "rrn", "resident")
		if len(d) == len(c.Text) {
			// Thirteen bare digits are far more often a time in milliseconds.
			return c.standsAlone() && (labelled || valid && d[0] != '1' && !c.isOther())
		}
		return c.standsAlone() && (labelled || valid || c.Text[6] == '-' && !c.isOther())
	},
}

var cnResidentID = Entity{
	Name: "cn_resident_id", Every: true, Token: true, Ahead: 2,
	Expr: `[1-8]\d{5}[ -]?(?:19|20)\d\d` + monthAndDay + `[ -]?\d{3}[\dXx]`,
	Check: func(c Candidate) bool {
		sum := weighted(digitsOf(c.Text), 7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2)
		return "10X98765432"[sum%11] == at(strings.ToUpper(c.Text), -1) && c.standsAlone()
	},
}
