// Command recall measures how long the markdown engine takes to recall from a large file, masking included.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/memory/markdown"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/test/bench/harness"
)

const (
	p95Target = 5 * time.Millisecond
	// queryWords make about as long a query as a review ever sends.
	lessonWords, queryWords, vocabularySize = 30, 1000, 20_000
)

func main() {
	lessons, recalls := flag.Int("lessons", 10_000, "lessons in the file"), flag.Int("recalls", 500, "recalls to time")
	flag.Parse()
	if err := run(*lessons, max(*recalls, 1)); err != nil {
		log.Fatal(err)
	}
}

func run(lessons, recalls int) error {
	dir, err := os.MkdirTemp("", "ward-recall-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// Words follow Zipf's law, as in prose, so that common ones match most lessons.
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, vocabularySize) //nolint:gosec // the same text in every run
	generateText := func(count int) string {
		var text strings.Builder
		for range count {
			fmt.Fprintf(&text, "word%d ", words.Uint64())
		}
		return text.String()
	}
	var file []byte
	for range lessons {
		file = fmt.Appendf(file, "## 2026-01-02T03:04:05.678Z [bench] tags: %s\n%s\n\n", generateText(1), generateText(lessonWords))
	}
	if err := errors.Join(os.Mkdir(filepath.Join(dir, ".ward"), 0o700), os.WriteFile(filepath.Join(dir, ".ward", "lessons.md"), file, 0o600)); err != nil {
		return err
	}
	obj, _ := memory.FindEngine(nil, v1alpha1.DefaultEngine)
	pool := &memory.Pool{Mask: redact.New().MaskText, Open: func(context.Context, *v1alpha1.MemoryEngine) (memory.Engine, error) {
		return markdown.New(obj.Spec.Markdown.File, true), nil
	}}
	times := make(harness.Timings, recalls+1)
	for i := range times {
		query, start := generateText(queryWords), time.Now()
		found, err := pool.Recall(context.Background(), obj, memory.Scope{Dir: dir}, query, 3, time.Minute)
		if times[i] = time.Since(start).Round(time.Microsecond); err != nil || len(found) == 0 {
			return errors.Join(errors.New("nothing was recalled"), err)
		}
	}
	first, rest := times[0], times[1:]
	fmt.Printf("%d lessons (%d KiB), %d recalls of %d words\n", lessons, len(file)>>10, recalls, queryWords)
	table := harness.NewTable("RECALL", "MEASURED", "TARGET")
	table.AddRow("first, which reads the file", harness.FormatMillis(first))
	table.AddRow("median", harness.FormatMillis(rest.Median()))
	table.AddCheckedRow(rest.Percentile(95) < p95Target, "95th percentile", harness.FormatMillis(rest.Percentile(95)), "under "+harness.FormatMillis(p95Target))
	return table.Print()
}
