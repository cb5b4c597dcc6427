package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const maxEventPageRunes = 8000

var eventTool = chat.Tool{
	Name: "event", Description: "An event's full text.",
	Parameters: json.RawMessage(`{"type":"object","properties":{"seq":{"type":"integer"},"page":{"type":"integer"}},"required":["seq"]}`),
}

// callEventTool returns a page of an event's text or arguments. Its error is for the advisor.
func (r *ReviewService) callEventTool(s *session, request link.ToolRequest) (string, error) {
	var arguments struct{ Seq, Page json.Number }
	err := json.Unmarshal(request.Arguments, &arguments)
	seq, seqErr := arguments.Seq.Int64()
	if err != nil || seqErr != nil {
		return "", errors.New("seq is required, and seq and page must be integers")
	}
	var event transcript.Event
	var dirs []*reviewedDir
	var agentDir string
	if err := s.stage(func() error {
		if seq < 1 || seq > s.state.LastAppliedSeq {
			return fmt.Errorf("there is no event %d: the last is %d", seq, s.state.LastAppliedSeq)
		}
		events := make([]transcript.Event, 1)
		err := s.store.journal.ForEach(seq-1, seq, func(read transcript.Event) { events[0] = read })
		s.sharing.withholdEvents(events)
		event, dirs, agentDir = events[0], s.openReviewedDirs(), s.state.getAgentDir()
		return err
	}); err != nil {
		return "", err
	}
	text := textutil.StripEscapes(event.Text)
	if event.Type == transcript.ToolCall {
		text = transcript.FormatArguments(event.Args)
		for _, dir := range dirs {
			dir.isVisible = dir.files.NewVisibilityFilter()
		}
		for _, change := range transcript.ParseAction(event.Tool, event.Args).Changes {
			if r.describeEditedFile(dirs, resolveAgainst(agentDir, event.ResolvePath(change.Path))).IsPrivate {
				return "", fmt.Errorf("event %d edits %s, which is private", seq, change.Path)
			}
		}
	}
	page, _ := arguments.Page.Int64() // the default is the first
	return textutil.SelectPage(textutil.SplitPages(text, maxEventPageRunes), int(page))
}

// absentFilesNote follows a file tool's error or empty result if the workspace is not the project of the recorded session.
const absentFilesNote = "\n[This session is a recording, and none of the files that it edited is in the workspace. An empty result proves nothing.]"

// describeAbsentFiles returns absentFilesNote if it applies, and otherwise "". The caller holds the lock.
func (f *sessionFiles) describeAbsentFiles(files *workspace.Workspace) string {
	if f.env.Replay && files != nil && len(f.lastEditSeqs) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(f.lastEditSeqs)), files.HasFile) {
		return absentFilesNote
	}
	return ""
}
