// Command stops measures how often Ward runs a declared check in recorded sessions, and the cost of a stop that has
// nothing to run.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"wardcouncil.io/ward/test/bench/harness"
)

// stubbedPrograms are replaced on Ward's PATH by a script that appends one byte to a log and succeeds.
var stubbedPrograms = []string{"bun", "cargo", "go", "make", "mise", "npm", "pnpm", "pytest"}

// policyFormat has the paths that `ward init` proposes.
const policyFormat = `apiVersion: wardcouncil.io/v1alpha1
kind: Policy
metadata: {name: project}
spec:
  checks:
  - name: test
    run: %q
    paths: ["**", "!*.md"]
`

type bench struct {
	*harness.Harness
	table          *harness.Table
	hasShellWrites bool
}

func main() {
	ward := flag.String("ward", "bin/ward", "the ward binary; ward-hook must be beside it")
	shared := flag.String("shared", "", "the directory that has transcripts/recorded and transcripts/turns")
	namePattern := regexp.MustCompile("")
	flag.TextVar(namePattern, "run", namePattern, "replay only the sessions whose file name matches this `regexp`")
	stopCount := flag.Int("stops", 100, "how many stops to time in each repository")
	hasShellWrites := flag.Bool("shell-writes", true, "assume that every formatter, git checkout and similar command changes a source file")
	largeFileCount := flag.Int("files", 50_000, "how many files the large repository has")
	flag.Parse()
	harness.Main(*ward, func(h *harness.Harness) error {
		if *shared == "" {
			return errors.New("-shared is empty: set SHARED to the directory of the recordings")
		}
		recordings, err := loadRecordings(filepath.Join(*shared, "transcripts"), namePattern)
		if err != nil {
			return err
		}
		b := &bench{Harness: h, table: harness.NewTable("", "RESULT", "TARGET"), hasShellWrites: *hasShellWrites}
		b.installStubs()
		b.StartWard()
		for _, fileCount := range []int{100, *largeFileCount} {
			b.measureIdleStops(fileCount, max(1, *stopCount))
		}
		b.measureRunCounts(recordings)
		return errors.Join(b.Err(), b.table.Print())
	})
}

func (b *bench) getRunLogPath() string { return filepath.Join(b.Root, "runs.log") }

func (b *bench) installStubs() {
	dir := filepath.Join(b.Root, "stubs")
	b.RecordError(errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(b.getRunLogPath(), nil, 0o600)))
	for _, program := range stubbedPrograms {
		b.RecordError(os.WriteFile(filepath.Join(dir, program), fmt.Appendf(nil, "#!/bin/sh\necho >>'%s'\n", b.getRunLogPath()), 0o700)) //nolint:gosec // a program
	}
	b.Environment = []string{"PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")}
}

// allowPolicy writes and allows a Policy in dir whose only check runs command.
func (b *bench) allowPolicy(dir, command string) {
	path := filepath.Join(dir, ".ward", "policy.yaml")
	b.RecordError(errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, fmt.Appendf(nil, policyFormat, command), 0o600)))
	b.Run(dir, "", b.Ward, "allow", "project", "--yes")
}

// drainRunLog returns the number of the stubs' runs since the last call.
func (b *bench) drainRunLog() (runCount int) {
	log, err := os.ReadFile(b.getRunLogPath())
	b.RecordError(errors.Join(err, os.Truncate(b.getRunLogPath(), 0)))
	return len(log)
}
