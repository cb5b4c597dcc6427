package harness

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
)

// Table collects a benchmark's rows and records whether they met their targets.
type Table struct {
	columnCount     int
	rows            []string
	hasMissedTarget bool
}

// NewTable starts a table with its header.
func NewTable(header ...any) *Table {
	t := &Table{columnCount: len(header)}
	t.AddRow(header...)
	return t
}

// AddRow adds a row that has no target.
func (t *Table) AddRow(cells ...any) {
	t.rows = append(t.rows, fmt.Sprintf(strings.Repeat("%v\t", len(cells)), cells...)+strings.Repeat("\t", t.columnCount-len(cells)))
}

// AddCheckedRow adds a row that has a target, and marks it if that was not met.
func (t *Table) AddCheckedRow(isTargetMet bool, cells ...any) {
	if t.AddRow(cells...); !isTargetMet {
		t.rows[len(t.rows)-1] += "MISSED"
		t.hasMissedTarget = true
	}
}

// Print prints the table. It is an error if a target was missed.
func (t *Table) Print() error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(out, strings.Join(t.rows, "\n")) // Flush reports a failure.
	if err := out.Flush(); err != nil || !t.hasMissedTarget {
		return err
	}
	return errors.New("a target is missed")
}
