package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/home"
)

const logPollInterval = 200 * time.Millisecond

// logsOptions are the options of `ward logs`.
type logsOptions struct {
	follow    bool
	lineCount int
}

func (o *logsOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&o.follow, "follow", "f", false, "keep printing as the log grows")
	flags.IntVarP(&o.lineCount, "lines", "n", 100, "how many lines to begin with; -1 for all")
}

func newLogsCommand(app *app) *cobra.Command {
	return bindOptions(app, &logsOptions{}, &cobra.Command{
		Use:     "logs",
		Short:   "Print the log of a Ward that runs, or ran, in the background",
		Example: "  ward logs\n  ward logs -f -n 20",
		Args:    cobra.NoArgs,
	})
}

func (o *logsOptions) run(ctx context.Context, app *app, _ []string) error {
	dir, err := home.Find()
	if err != nil {
		return err
	}
	log, err := os.Open(dir.Log())
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no log in %s: `ward up -d` writes one, and `ward up` logs to its terminal", dir)
	} else if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	rotated, _ := os.ReadFile(log.Name() + ".1") // it does not exist before the first rotation
	text, err := io.ReadAll(log)
	if err != nil {
		return err
	}
	lines := slices.Collect(bytes.Lines(append(rotated, text...)))
	if o.lineCount >= 0 {
		lines = lines[max(0, len(lines)-o.lineCount):]
	}
	if _, err := app.Out.Write(bytes.Join(lines, nil)); err != nil || !o.follow {
		return err
	}
	return followLog(ctx, app, log, int64(len(text)))
}

// followLog prints what is appended to log after offset. After a truncation it continues at offset 0.
func followLog(ctx context.Context, app *app, log *os.File, offset int64) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(logPollInterval):
		}
		info, err := log.Stat()
		if err != nil {
			return err
		}
		if info.Size() < offset {
			offset = 0
		}
		copied, err := io.Copy(app.Out, io.NewSectionReader(log, offset, info.Size()-offset))
		if offset += copied; err != nil {
			return err
		}
	}
}
