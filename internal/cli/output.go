package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/internal/textutil"
)

// The values of -o. Without the flag, a command prints human-readable text.
const (
	formatJSON = "json"
	formatYAML = "yaml"
	formatWide = "wide"
)

// outputFlag is the value of -o.
type outputFlag struct {
	format  string
	allowed []string
}

// addFlag registers f as -o, which accepts only the allowed formats.
func (f *outputFlag) addFlag(flags *pflag.FlagSet, allowed ...string) {
	f.allowed = allowed
	flags.VarP(f, "output", "o", "print as "+strings.Join(allowed, ", "))
}

func (f *outputFlag) String() string { return f.format }
func (f *outputFlag) Type() string   { return "format" }

func (f *outputFlag) Set(format string) error {
	if !slices.Contains(f.allowed, format) {
		return fmt.Errorf("use one of %s", strings.Join(f.allowed, ", "))
	}
	f.format = format
	return nil
}

// isStructured reports whether the format is one that printData accepts.
func (f *outputFlag) isStructured() bool { return f.format == formatJSON || f.format == formatYAML }

// printf writes to standard output. It ignores write errors, which must not fail completed work.
func (a *app) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.Out, format, args...) }

// printData prints a value as formatJSON or formatYAML.
func (a *app) printData(format string, value any) error {
	if format == formatYAML {
		text, err := yaml.Marshal(value)
		if err == nil {
			_, err = a.Out.Write(text)
		}
		return err
	}
	encoder := json.NewEncoder(a.Out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable aligns rows, the first of which is the header.
func (a *app) printTable(rows [][]string) error {
	table := tabwriter.NewWriter(a.Out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = sanitizeLine(cell)
		}
		if _, err := fmt.Fprintln(table, strings.Join(cells, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

// sanitizeLine makes untrusted text safe to print.
var sanitizeLine = textutil.SanitizeLine

// color is an ANSI code.
type color int

const (
	red    color = 31
	green  color = 32
	yellow color = 33
)

// colorize wraps text in ANSI color codes if standard output is a terminal and NO_COLOR is not set.
func (a *app) colorize(c color, text string) string {
	if !isTerminal(a.Out) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", c, text)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printWarnings writes each of lines to standard error, prefixed with heading.
func (a *app) printWarnings(heading string, lines []string) {
	for _, line := range lines {
		_, _ = fmt.Fprintln(a.Err, heading, sanitizeLine(line))
	}
}

func (a *app) printPaths(heading string, lines []string) {
	if len(lines) > 0 {
		a.printf("%s\n", heading)
	}
	for _, line := range lines {
		a.printf("  %s\n", sanitizeLine(line))
	}
}
