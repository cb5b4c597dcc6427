// Command snapshot times a restore point as an agent's hook sees it, beside the plain-git baselines.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"wardcouncil.io/ward/test/bench/harness"
)

const (
	// largeRepository is the number of files from which the higher target holds.
	largeRepository          = 100_000
	smallTarget, largeTarget = 7.0, 50.0
	// defaultWait is the default of restorePoints.wait, after which a point is missed.
	defaultWait = time.Second
)

func main() {
	shared := flag.String("shared", "", "the directory that contains baselines/snapshot.sh")
	ward := flag.String("ward", "bin/ward", "the ward binary; ward-hook must be beside it")
	sizes := flag.String("files", "8000,100000", "the sizes of the repositories; empty for none")
	untracked := flag.Int("untracked", 5000, "the number of untracked files in a separate first point; 0 to skip it")
	slowRounds := flag.Int("slow-rounds", 5, "how many first points to time")
	rounds := flag.Int("rounds", 21, "how many points to time in each")
	flag.Parse()
	harness.Main(*ward, func(h *harness.Harness) error {
		b := &bench{Harness: h, slowRounds: *slowRounds, command: scriptCommand}
		return b.run(*shared, strings.Fields(strings.ReplaceAll(*sizes, ",", " ")), *rounds, *untracked)
	})
}

func (b *bench) run(shared string, sizes []string, rounds, untracked int) (err error) {
	if b.baseline, err = filepath.Abs(filepath.Join(shared, "baselines", "snapshot.sh")); err != nil {
		return err
	}
	if _, err := os.Stat(b.baseline); err != nil {
		return fmt.Errorf("-shared must name the directory with the baselines: %w", err)
	}
	b.StartWard()
	table := harness.NewTable("FILES", "ORIGINAL", "WARM", "WARD", "FASTER", "TARGET", "FIRST POINT", "OF WARM", "TARGET", "BEFORE A SCRIPT")
	for _, size := range sizes {
		files, err := strconv.Atoi(size)
		if err != nil {
			return err
		}
		t := b.measureRepository(files, rounds)
		if b.Err() != nil {
			return b.Err()
		}
		target, warm := smallTarget, t.warm.Median()
		if files >= largeRepository {
			target = largeTarget
		}
		speedup, first := warm.Seconds()/t.ward.Median().Seconds(), t.first.Median().Seconds()/warm.Seconds()
		table.AddCheckedRow(speedup >= target && first <= 1, files, harness.FormatMillis(t.original.Median()), harness.FormatMillis(warm), harness.FormatMillis(t.ward.Median()),
			fmt.Sprintf("%.1fx", speedup), fmt.Sprintf("%.1fx", target), harness.FormatMillis(t.first.Median()), fmt.Sprintf("%.2f", first), "1.00", harness.FormatMillis(t.firstBeforeScript.Median()))
	}
	fmt.Printf("Medians of %d points with one file changed, %d first points and %d of the original. Ward's are whole calls of ward-hook.\n", rounds, b.slowRounds, b.slowRounds)
	if err = table.Print(); untracked == 0 {
		return err
	}
	times := b.measureUntracked(untracked)
	if b.Err() != nil {
		return b.Err()
	}
	table = harness.NewTable("UNTRACKED FILES", "FIRST POINT", "SLOWEST", "TARGET")
	slowest := slices.Max(times)
	table.AddCheckedRow(slowest < defaultWait, untracked, harness.FormatMillis(times.Median()), harness.FormatMillis(slowest), harness.FormatMillis(defaultWait))
	return errors.Join(err, table.Print())
}
