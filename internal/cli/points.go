package cli

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/undo"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	// maxListedGroups is how many turns `ward points` prints without --all.
	maxListedGroups = 20
	// maxRowPaths and maxRowRunes limit the changed files and the command in one row.
	maxRowPaths, maxRowRunes = 3, 60
)

// pointsOptions are the options of `ward points`.
type pointsOptions struct {
	directory string
	output    outputFlag
	listAll   bool
}

func (o *pointsOptions) AddFlags(flags *pflag.FlagSet) {
	addDirectoryFlag(flags, &o.directory)
	o.output.addFlag(flags, formatJSON, formatYAML)
	flags.BoolVar(&o.listAll, "all", false, "list every turn, or every version of a path")
}

func newPointsCommand(app *app) *cobra.Command {
	return bindOptions(app, &pointsOptions{}, &cobra.Command{
		Use:   "points [ID | PATH]",
		Short: "List a directory's restore points",
		Long: `List a directory's restore points by turn, oldest first, each with the tool calls that followed
it and the files that changed. With an id, show one point in full, with the files that it omits.
With a path, show the newest point that has it.`,
		Example: "  ward points\n  ward points notes.txt\n  ward points 3fa85f6 -o json",
		Args:    requireArgs(0, 1),
	})
}

// pointRow is a point with what followed it.
type pointRow struct {
	hostapi.Point
	undo.Sequel
}

func (o *pointsOptions) run(ctx context.Context, app *app, args []string) error {
	directory, err := openPointDirectory(ctx, o.directory)
	if err != nil {
		return err
	}
	defer directory.close(app)
	points, err := directory.ListPoints(ctx)
	if err != nil {
		return err
	}
	sequels := directory.DescribeSequels(points)
	if len(args) == 1 {
		if points, err = o.selectPoints(ctx, directory, args[0]); err != nil {
			return err
		}
	}
	rows := []pointRow{}
	for _, point := range points {
		rows = append(rows, pointRow{hostapi.Point{Point: point, Path: point.Dir(), PinReasons: directory.info.PinReasons[point.ID]}, *sequels[point.ID]})
	}
	if o.output.isStructured() {
		return app.printData(o.output.format, rows)
	}
	if err := o.printRows(app, directory, rows); err != nil {
		return err
	}
	if len(args) == 1 && len(rows) == 1 {
		row, prefix := rows[0], directory.getRelativePrefix(rows[0].Path)
		if len(row.Changes)+len(row.OthersChanges) > maxRowPaths {
			app.printPaths("Changed next:", formatPaths("", formatChanges(prefix, slices.Concat(row.Changes, row.OthersChanges)), maxListedUndoPaths))
		}
		app.printPaths("Omitted:", row.Omitted.FormatLines(row.Omitted.Count))
	}
	for _, session := range slices.Sorted(maps.Keys(directory.info.Missed)) {
		missed := directory.info.Missed[session]
		app.printWarnings("missed:", []string{fmt.Sprintf("%d in %s, the last at event %d: %s", missed.Count, session, missed.Seq, missed.Reason)})
	}
	if count := directory.info.PrunedCount; count > 0 {
		app.printWarnings("pruned:", []string{message.NoticePointsPruned.New(count).String()})
	}
	return nil
}

// selectPoints returns the points that argument, an id or a path, selects, oldest first.
func (o *pointsOptions) selectPoints(ctx context.Context, directory pointDirectory, argument string) ([]restore.Point, error) {
	if isID, err := directory.IsPointID(ctx, argument); err != nil {
		return nil, err
	} else if isID {
		point, err := directory.FindPoint(ctx, argument)
		return []restore.Point{point}, err
	}
	limit := 1
	if o.listAll {
		limit = math.MaxInt
	}
	points, err := directory.ListPointsWithPath(ctx, argument, limit)
	slices.Reverse(points)
	return points, err
}

// groupByTurn returns rows in groups, ordered by their first rows. Consecutive points that no session took form a group too.
func groupByTurn(rows []pointRow) (groups [][]pointRow) {
	indexByHeading := map[string]int{}
	for _, row := range rows {
		heading := row.formatHeading()
		index, isFound := indexByHeading[heading]
		if !isFound || row.isRequested() && index != len(groups)-1 {
			index, indexByHeading[heading], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[index] = append(groups[index], row)
	}
	return groups
}

func (r pointRow) isRequested() bool {
	return r.Owner == restore.OwnerManual || r.Owner == restore.OwnerUndo
}

func (r pointRow) formatHeading() string {
	switch {
	case r.isRequested():
		return "Requested outside a session"
	case r.Turn.Number == 0:
		return "Session " + r.Owner
	}
	return "T" + strings.TrimPrefix(undo.DescribeTurn(r.Owner, r.Turn), "t")
}

func (o *pointsOptions) printRows(app *app, directory pointDirectory, rows []pointRow) error {
	if len(rows) == 0 {
		app.printf("No restore points in %s. `ward snapshot` takes one.\n", sanitizeLine(directory.Dir()))
		return nil
	}
	groups := groupByTurn(rows)
	if hiddenCount := len(groups) - maxListedGroups; hiddenCount > 0 && !o.listAll {
		app.printf("%d earlier turns are not shown. Add --all to list them.\n\n", hiddenCount)
		groups = groups[hiddenCount:]
	}
	for index, group := range groups {
		if index > 0 {
			app.printf("\n")
		}
		app.printf("%s\n", sanitizeLine(group[0].formatHeading()))
		var table [][]string
		for _, row := range group {
			table = append(table, row.formatCells(directory.getRelativePrefix(row.Path)))
		}
		if err := app.printTable(table); err != nil {
			return err
		}
	}
	return nil
}

// formatCells returns the id, the time, what followed, and the changed files with notes. prefix is the point's directory.
func (r pointRow) formatCells(prefix string) []string {
	sequel := r.Describe().String()
	if r.IsUndo {
		sequel = "before ward undo"
	} else if r.isRequested() {
		sequel = r.Owner + " (" + sequel + ")"
	} else if len(r.Calls) > 0 {
		if sequel = "before " + textutil.TruncateToLine(r.Calls[0].Label(), maxRowRunes); len(r.Calls) > 1 {
			sequel += fmt.Sprintf(" and %d more calls", len(r.Calls)-1)
		}
	}
	var details, notes []string
	if len(r.Changes) > 0 {
		details = append(details, strings.Join(formatPaths("", formatChanges(prefix, r.Changes), maxRowPaths), ", "))
	}
	if len(r.OthersChanges) > 0 {
		details = append(details, "by someone else: "+strings.Join(formatPaths("", formatChanges(prefix, r.OthersChanges), maxRowPaths), ", "))
	}
	if r.IsUndone {
		notes = append(notes, "undone")
	}
	if r.Late && len(r.Calls) > 0 {
		notes = append(notes, "late")
	}
	if prefix != "" && len(details) == 0 {
		notes = append(notes, "in "+prefix)
	}
	if r.Omitted.Count > 0 {
		notes = append(notes, fmt.Sprintf("%d omitted", r.Omitted.Count))
	}
	// The heading already says where a turn starts.
	notes = append(notes, slices.DeleteFunc(slices.Clone(r.PinReasons), func(reason string) bool { return reason == hostapi.PinTurnStart })...)
	last := strings.Join(details, "; ")
	if len(notes) > 0 {
		last = strings.TrimSpace(last + " (" + strings.Join(notes, ", ") + ")")
	}
	timeFormat := time.DateTime
	if r.Turn.Number > 0 && r.Time.Local().Format(time.DateOnly) == r.Turn.Time.Local().Format(time.DateOnly) {
		timeFormat = time.TimeOnly
	}
	return []string{"  " + r.ShortID(), r.Time.Local().Format(timeFormat), sequel, last}
}

// formatChanges returns each path with prefix, after the letter that git uses for its status.
func formatChanges(prefix string, changes []restore.Change) (lines []string) {
	for _, change := range changes {
		lines = append(lines, strings.ToUpper(string(change.Status[:1]))+" "+prefix+change.Path)
	}
	return lines
}
