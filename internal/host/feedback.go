package host

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/outcome"
	"wardcouncil.io/ward/internal/outcome/store"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	maxDeclineReasonRunes = 500
	// maxProjectDeclines bounds the comparisons that one note causes.
	maxProjectDeclines  = 200
	projectDeclinesFile = "declined.json"
	// ProjectDeclinePrefix starts the id of a hostapi.ProjectDecline.
	ProjectDeclinePrefix = "p"
)

// Decline declines findings, or undoes that. It needs no Session object, so it works in an unshared workspace and during an outage.
func (h *Host) Decline(request hostapi.DeclineRequest) error {
	if request.Undo && request.Session == "" {
		return h.undoProjectDeclines(request.Findings)
	}
	reason := textutil.TruncateToLine(h.env.sanitizer.SanitizeText(request.Reason), maxDeclineReasonRunes)
	return h.updateFindings(request.Session, request.Findings, func(s *session, findings []*advice.Finding) error {
		if request.Undo {
			return s.undoDeclines(findings)
		}
		if request.Project {
			if err := h.env.declines.add(s, findings, reason); err != nil {
				return err
			}
		}
		for _, finding := range findings {
			s.declineFinding(finding, reason, request.Project)
		}
		return nil
	})
}

// Rate records the user's opinion of findings in any state. It changes no state.
func (h *Host) Rate(request hostapi.RateRequest) error {
	if !slices.Contains([]advice.Rating{advice.Useful, advice.NotUseful, ""}, request.Rating) {
		return fmt.Errorf("%w: rating %q must be %s, %s or empty", hostapi.ErrInvalid, request.Rating, advice.Useful, advice.NotUseful)
	}
	return h.updateFindings(request.Session, request.Findings, func(s *session, findings []*advice.Finding) error {
		for _, finding := range findings {
			if finding.Rating != request.Rating && request.Rating != "" {
				s.activity.add(activityFinding, "", message.FindingRated.New(finding.ID, request.Rating))
			}
			finding.Rating = request.Rating
		}
		return nil
	})
}

// updateFindings calls change with the findings ids of the session name, if all of them exist.
func (h *Host) updateFindings(name string, ids []string, change func(*session, []*advice.Finding) error) error {
	s, err := h.sessions.get(name)
	if err != nil {
		return err
	}
	return s.update(func() error {
		var findings []*advice.Finding
		for _, id := range ids {
			finding := s.state.FindingStore.Get(id)
			if finding == nil {
				return fmt.Errorf("%w: %s has no finding %q: `ward findings` lists them", hostapi.ErrInvalid, s.name, id)
			}
			if !slices.Contains(findings, finding) {
				findings = append(findings, finding)
			}
		}
		return change(s, findings)
	})
}

func (s *session) declineFinding(finding *advice.Finding, reason string, isForProject bool) {
	if !finding.Decline(reason) && !isForProject {
		return
	}
	scope := auditInSession
	if isForProject {
		scope = auditInProject
	}
	s.activity.add(activityFinding, "", message.FindingDeclined.New(finding.ID))
	s.state.Outcomes.addAudit(outcome.ActionDecline, scope, describeFinding(finding, s.env.Now()))
}

// undoDeclines also removes the project's declines that match findings.
func (s *session) undoDeclines(findings []*advice.Finding) error {
	var projectIDs []string
	for _, finding := range findings {
		if finding.State != advice.Declined {
			return fmt.Errorf("%w: finding %s is %s, not declined", hostapi.ErrInvalid, finding.ID, finding.State)
		}
		if match, isFound := s.env.declines.findMatch(s, finding); isFound {
			projectIDs = append(projectIDs, match.ID)
		}
	}
	if _, err := s.env.declines.remove(projectIDs); err != nil {
		return err
	}
	for _, finding := range findings {
		s.undoDecline(finding)
	}
	return nil
}

func (s *session) undoDecline(finding *advice.Finding) {
	if finding.UndoDecline() {
		s.activity.add(activityFinding, "", message.DeclineUndone.New(finding.ID))
		s.state.Outcomes.addAudit(outcome.ActionDecline, auditUndone, describeFinding(finding, s.env.Now()))
	}
}

func (h *Host) undoProjectDeclines(ids []string) error {
	removed, err := h.env.declines.remove(ids)
	for _, decline := range removed {
		h.Outcomes.recordInDirectory(outcome.ActionDecline, auditUndone, decline.Project, decline.Sources...)
	}
	return err
}

// applyProjectDecline declines a finding that a note has just created or reopened, if the user has declined it for the
// project. It returns the outcome of the submission.
func (s *session) applyProjectDecline(finding *advice.Finding, result advice.Outcome) advice.Outcome {
	if finding == nil || result.IsSuppressed() || finding.State != advice.Open {
		return result
	}
	match, isFound := s.env.declines.findMatch(s, finding)
	if !isFound {
		return result
	}
	finding.Decline(match.Reason)
	s.activity.add(activityFinding, "", message.FindingDeclinedInProject.New(finding.ID))
	return advice.Refused
}

// endRetractedFinding ends an active finding that its advisor has closed. It is Fixed only if the agent has acted since.
func (s *session) endRetractedFinding(finding *advice.Finding) {
	if s.checks.LastWriteSeq() > finding.EndSeq {
		finding.Resolve()
	} else {
		finding.Close()
	}
}

// ProjectDeclines is the content of projectDeclinesFile. Its JSON is a stored format.
type ProjectDeclines struct {
	// TotalCount counts all declines ever added, and generates their ids.
	TotalCount int                      `json:"count"`
	Items      []hostapi.ProjectDecline `json:"items"`
}

// ReadProjectDeclines returns the findings that the user has declined for whole projects.
func ReadProjectDeclines(ward home.Dir) (declines ProjectDeclines, err error) {
	return declines, store.ReadJSON(ward.Path(projectDeclinesFile), &declines)
}

// projectDeclineRegistry matches findings with projectDeclinesFile, which it reads on each use. Its lock is a leaf lock.
type projectDeclineRegistry struct {
	home home.Dir

	mu sync.Mutex
	// matchers maps the id and the note of a decline to a finding, which caches the features of the text.
	matchers map[[2]string]*advice.Finding
}

func (s *session) getProjectRoot() string {
	return findProjectRoot(cmp.Or(s.state.Directories.Main, s.state.Info.Dir))
}

func (r *projectDeclineRegistry) findMatch(s *session, finding *advice.Finding) (hostapi.ProjectDecline, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	declines, err := ReadProjectDeclines(r.home)
	if err != nil {
		s.env.Log.Error(err, "The declines for projects do not apply until their file is fixed")
	}
	if err != nil || len(declines.Items) == 0 || finding.Key != "" {
		return hostapi.ProjectDecline{}, false
	}
	var candidates advice.Store
	project := s.getProjectRoot()
	for _, decline := range declines.Items {
		if decline.Project != project {
			continue
		}
		key := [2]string{decline.ID, decline.Note}
		if r.matchers[key] == nil {
			r.matchers[key] = &advice.Finding{ID: decline.ID, Sources: decline.Sources, Kind: advice.KindAdvice, Note: decline.Note, Evidence: decline.Evidence, State: advice.Declined}
		}
		candidates.Findings = append(candidates.Findings, r.matchers[key])
	}
	match := candidates.FindMatch(advice.Note{Text: finding.Note, Severity: finding.Severity, Evidence: finding.Evidence})
	if match == nil {
		return hostapi.ProjectDecline{}, false
	}
	return declines.Items[slices.IndexFunc(declines.Items, func(decline hostapi.ProjectDecline) bool { return decline.ID == match.ID })], true
}

func (r *projectDeclineRegistry) add(s *session, findings []*advice.Finding, reason string) error {
	if reason == "" {
		return fmt.Errorf("%w: a decline for the project needs a reason", hostapi.ErrInvalid)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	declines, err := ReadProjectDeclines(r.home)
	if err != nil {
		return err
	}
	project := s.getProjectRoot()
	for _, finding := range findings {
		switch {
		case slices.Contains(finding.Sources, advice.Rules):
			return fmt.Errorf("%w: finding %s is of the rule %s: use a Policy's rules.disabled or rules.allowedCommands for the project", hostapi.ErrInvalid, finding.ID, finding.Kind)
		case finding.State == advice.Shadow:
			return fmt.Errorf("%w: finding %s is a shadow finding: rate it with `ward findings rate`", hostapi.ErrInvalid, finding.ID)
		}
		declines.Items = slices.DeleteFunc(declines.Items, func(decline hostapi.ProjectDecline) bool {
			return decline.Project == project && decline.Note == finding.Note
		})
		declines.TotalCount++
		declines.Items = append(declines.Items, hostapi.ProjectDecline{
			ID: fmt.Sprint(ProjectDeclinePrefix, declines.TotalCount), Project: project, Sources: finding.Sources, Note: finding.Note, Evidence: finding.Evidence,
			Reason: reason, Time: s.env.Now(),
		})
	}
	if count := len(slices.DeleteFunc(slices.Clone(declines.Items), func(decline hostapi.ProjectDecline) bool { return decline.Project != project })); count > maxProjectDeclines {
		return fmt.Errorf("%w: project %s would have %d declines, limit is %d: undo some that `ward findings declined` lists", hostapi.ErrInvalid, project, count, maxProjectDeclines)
	}
	return store.WriteJSON(r.home.Path(projectDeclinesFile), declines)
}

// remove removes all of ids, or none.
func (r *projectDeclineRegistry) remove(ids []string) (removed []hostapi.ProjectDecline, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	declines, err := ReadProjectDeclines(r.home)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		index := slices.IndexFunc(declines.Items, func(decline hostapi.ProjectDecline) bool { return decline.ID == id })
		if index < 0 {
			return nil, fmt.Errorf("%w: no decline for a project has the id %q: `ward findings declined` lists them", hostapi.ErrInvalid, id)
		}
		removed, declines.Items = append(removed, declines.Items[index]), slices.Delete(declines.Items, index, index+1)
	}
	if err := store.WriteJSON(r.home.Path(projectDeclinesFile), declines); err != nil {
		return nil, err
	}
	clear(r.matchers)
	return removed, nil
}
