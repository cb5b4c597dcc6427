package advice

import (
	"fmt"
	"slices"
)

// The tags of an envelope's children.
const (
	TagRewind   = "rewind"
	TagAccepted = "accepted"
)

// Child is an element that follows the note in an envelope, such as <rewind point="ID">.
type Child struct {
	// Tag and Attribute are trusted constants. Value and Text are escaped.
	Tag       string `json:"tag"`
	Attribute string `json:"attribute"`
	Value     string `json:"value"`
	Text      string `json:"text"`
}

// FindChild returns the finding's child with a tag, if it has one.
func (f *Finding) FindChild(tag string) (Child, bool) {
	if i := slices.IndexFunc(f.Children, func(c Child) bool { return c.Tag == tag }); i >= 0 {
		return f.Children[i], true
	}
	return Child{}, false
}

// addsChildTag reports whether submission has a child whose tag the finding lacks.
func (f *Finding) addsChildTag(submission Submission) bool {
	return slices.ContainsFunc(submission.Children, func(c Child) bool { _, has := f.FindChild(c.Tag); return !has })
}

func (f *Finding) formatChildren() (elements string) {
	for _, c := range f.Children {
		elements += fmt.Sprintf("\n<%s %s=\"%s\">\n%s\n</%[1]s>", c.Tag, c.Attribute, escapeAttribute(c.Value), escapeText(c.Text))
	}
	return elements
}
