package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host/journal"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

const journalSuffix = ".db"

// listSessionNames returns the names of the sessions that Ward has retained, whether or not it is running.
func listSessionNames(wardHome home.Dir) (names []string, err error) {
	entries, err := os.ReadDir(wardHome.Journals())
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, isJournal := strings.CutSuffix(entry.Name(), journalSuffix); isJournal {
			names = append(names, name)
		}
	}
	return names, err
}

// readNamedSession returns the events of the session that `ward status` prints as name.
func readNamedSession(ctx context.Context, app *app, name string) (transcript.Recording, error) {
	wardHome, err := home.Find()
	if err != nil {
		return transcript.Recording{}, err
	}
	names, err := listSessionNames(wardHome)
	if err != nil {
		return transcript.Recording{}, err
	} else if !slices.Contains(names, name) {
		return transcript.Recording{}, fmt.Errorf("%s: no such file or directory, and no session has that name: see `ward status`", name)
	}
	recording, _, err := readJournal(ctx, app, wardHome, name)
	return recording, err
}

// readJournal returns a session's events and the agent's id for it. A running Ward locks its journals, so it is asked instead.
func readJournal(ctx context.Context, app *app, wardHome home.Dir, name string) (recording transcript.Recording, id string, err error) {
	var info hostapi.Session
	ward, err := app.newHostClient()
	if errors.Is(err, hostapi.ErrNotRunning) {
		info, recording.Events, err = readJournalFile(filepath.Join(wardHome.Journals(), name+journalSuffix))
	} else if err == nil {
		info, recording.Events, err = fetchJournal(ctx, ward, name)
	}
	if err != nil {
		return recording, "", fmt.Errorf("read session %s: %w", name, err)
	}
	// Receipts and requests belong to the reviews that ran at the time.
	recording.Events = slices.DeleteFunc(recording.Events, func(event transcript.Event) bool {
		return event.Type == transcript.Receipt || event.Type == transcript.ReviewRequest || event.Type == transcript.SessionEnd
	})
	recording.Format, recording.Dir = info.Agent, info.Dir
	return recording, info.ID, nil
}

func readJournalFile(path string) (info hostapi.Session, events []transcript.Event, err error) {
	file, err := journal.Open(path, false)
	if err != nil {
		return info, nil, err
	}
	var state struct {
		Info hostapi.Session `json:"info"`
	}
	err = errors.Join(file.LoadState(&state), file.ForEach(0, file.LastSeq(), func(event transcript.Event) { events = append(events, event) }), file.Close())
	return state.Info, events, err
}

func fetchJournal(ctx context.Context, ward *hostapi.Client, name string) (info hostapi.Session, events []transcript.Event, err error) {
	call := func(route string, out any) error {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		return ward.Call(ctx, hostapi.RouteSessions+"/"+url.PathEscape(name)+route, nil, out)
	}
	var details hostapi.SessionDetails
	if err := call("", &details); err != nil {
		return info, nil, err
	}
	for afterSeq := int64(0); afterSeq < details.Events; afterSeq = events[len(events)-1].Seq {
		var page []transcript.Event
		if err := call(fmt.Sprintf("/events?after=%d", afterSeq), &page); err != nil {
			return info, nil, err
		} else if len(page) == 0 {
			return info, nil, fmt.Errorf("the journal ends at event %d, expected %d", afterSeq, details.Events)
		}
		events = append(events, page...)
	}
	return hostapi.Session{Agent: details.Spec.Agent, ID: details.Spec.ID, Dir: details.Dir}, events, nil
}
