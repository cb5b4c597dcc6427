package points

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/textutil"
)

// The names of the tools that advisors get.
const (
	ListTool = "list_restore_points"
	DiffTool = "diff"
)

const (
	maxListedPoints  = 40
	maxDiffPageBytes = 8000
)

// ListTools returns the tools if points are enabled. Their descriptions are short, since each review pays for them.
func (r *Registry) ListTools() []chat.Tool {
	if !r.isEnabled() {
		return nil
	}
	return []chat.Tool{
		{Name: ListTool, Description: "List workspace snapshots.", Parameters: json.RawMessage(`{"type":"object","properties":{}}`)},
		{
			Name: DiffTool, Description: "What changed, by any means, from point a (default: first) to b (default: now).",
			Parameters: json.RawMessage(`{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"string"},"path":{"type":"string"},"page":{"type":"integer"}}}`),
		},
	}
}

// CallTool runs ListTool or DiffTool. Its error is for the advisor. The caller does not hold the lock.
func (t *Tracker) CallTool(ctx context.Context, name string, arguments json.RawMessage) (text string, err error) {
	if name == ListTool {
		t.session.Read(func() { text = t.list.formatForAdvisor(t.session.GetInfo().Dir) })
		return text, nil
	}
	var args struct {
		A, B, Path string
		Page       json.Number
	}
	if err := json.Unmarshal(arguments, &args); err != nil {
		return "", fmt.Errorf("the arguments do not fit the schema of %s", DiffTool)
	}
	var dir string
	t.session.Read(func() { dir = t.session.GetInfo().Dir })
	if relative, err := filepath.Rel(dir, args.Path); err == nil {
		args.Path = relative
	}
	if args.B == "now" {
		args.B = ""
	}
	files, err := t.compareForAdvisor(ctx, DiffRequest{From: args.A, To: args.B, Path: args.Path})
	if err != nil {
		return "", err
	}
	page, _ := args.Page.Int64() // the default is the first
	text, err = textutil.SelectPage(diff.Paginate(files, maxDiffPageBytes, func(text string) int { return len(text) }), int(page))
	return cmp.Or(text, "[no changes]"), err
}

// compareForAdvisor returns the masked diff of request, without its MaxPatchBytes.
func (t *Tracker) compareForAdvisor(ctx context.Context, request DiffRequest) ([]diff.File, error) {
	ctx, cancel := context.WithTimeout(ctx, diffTimeout)
	defer cancel()
	resolved, comparison, _, err := t.compareVisible(ctx, request)
	if err != nil {
		return nil, err
	}
	inputs, err := comparison.ReadInputs(ctx)
	classifyByAttributes := resolved.files.NewAttributeClassifier(inputs)
	for index, input := range inputs {
		inputs[index] = resolved.files.MaskInput(input, classifyByAttributes(input.Path))
	}
	return diff.CompareFiles(inputs), err
}

func (l *List) formatForAdvisor(dir string) string {
	points := l.ListIn(dir)
	lines := []string{"Oldest first. Each holds the files as at the events given, before a call there ran."}
	if len(points) == 0 {
		lines = []string{"[" + errNoPoints.Error() + "]"}
	}
	for index, point := range points {
		if rank := len(points) - index; index > 0 && rank > maxListedPoints && (len(point.PinReasons) == 0 || rank > 2*maxListedPoints) {
			continue
		}
		labels := strings.Join(append([]string{point.Label()}, point.PinReasons...), "; ")
		lines = append(lines, fmt.Sprintf("%s events %d-%d: %s", point.ShortID(), point.Seq, point.EndSeq, labels))
		if index == len(points)-1 && point.Omitted.Count > 0 {
			lines = append(lines, "Not held: "+strings.Join(point.Omitted.FormatLines(maxNamedOmissions), ", "))
		}
	}
	if l.Missed.Count > 0 {
		lines = append(lines, fmt.Sprintf("%d points were missed, the last at event %d: %s", l.Missed.Count, l.Missed.Seq, l.Missed.GetReason()))
	}
	return strings.Join(lines, "\n")
}
