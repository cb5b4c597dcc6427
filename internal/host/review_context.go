package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/host/workspace"
	"wardcouncil.io/ward/internal/link"
	"wardcouncil.io/ward/internal/message"
)

const (
	maxContextFindings = 20
	maxWorkspaceSkills = 50
)

// GetReviewContext implements link.Host.
func (r *ReviewService) GetReviewContext(ctx context.Context, request link.ReviewContextRequest) (result link.ReviewContext, err error) {
	var files *workspace.Workspace
	var digest, dir string
	if s, err := r.sessions.get(request.Lease.Session); err == nil {
		s.waitForEvidence(ctx)
	}
	// The review's report commits these changes.
	if err := r.stageWithLease(request.Lease, func(s *session) error {
		s.advisors.getOrCreateProgress(request.Advisor).reviewStartedAt = r.env.Now()
		s.files.markStaleFindings(func(finding *advice.Finding) bool { return finding.State == advice.Delivered })
		result.Findings = s.state.FindingStore.ListForReview(request.Advisor, maxContextFindings)
		digest, result.HasClaim = s.rules.buildDigest(request.AfterSeq, request.EndSeq)
		if _, hasPrivateDir := s.sharing.findPrivateSeq(); hasPrivateDir {
			digest, result.HasClaim = "", false
			result.Findings = slices.DeleteFunc(result.Findings, func(finding advice.Finding) bool { return !s.sharing.isFindingShared(&finding) })
		}
		dir = s.state.getCurrentDir()
		files, _ = s.files.openForAdvisor("") // the transcript is reviewed even if the directory has been deleted
		return nil
	}); err != nil {
		return result, err
	}
	if digest != "" {
		result.Context = append(result.Context, link.Document{Name: "ledger", Text: digest})
	}
	if files != nil { // only a shared directory is opened
		effective := r.env.resolvePolicy(dir)
		for _, guidance := range effective.Guidance {
			name := "for advisors only: Policy " + guidance.Source.Policy
			result.Guidance = append(result.Guidance, link.Document{Name: name, Text: r.env.sanitizer.SanitizeText(guidance.Text)})
		}
		result.Skills = r.readWorkspaceSkills(files, effective.Skills, request)
		if name, text := files.ReadGuidance(); text != "" {
			result.Guidance = append(result.Guidance, link.Document{Name: name, Text: text})
		}
	}
	return result, nil
}

// readWorkspaceSkills returns the requested skills: from declared, the allowed Skills of .ward, or else from files.
// It logs each one that it skips, once.
func (r *ReviewService) readWorkspaceSkills(files *workspace.Workspace, declared []v1alpha1.Skill, request link.ReviewContextRequest) (skills []catalog.Skill) {
	for _, id := range request.Skills[:min(len(request.Skills), maxWorkspaceSkills)] {
		if skill, ok := catalog.FindSkillResource(declared, id); ok {
			skill.Description, skill.Body = r.env.sanitizer.SanitizeText(skill.Description), r.env.sanitizer.SanitizeText(skill.Body)
			skills = append(skills, skill)
			continue
		}
		skill, err := readSkill(files, id)
		if err == nil {
			skills = append(skills, skill)
			continue
		}
		_ = r.updateWithLease(request.Lease, func(s *session) { // a lost lease fails the review's next call
			if progress := s.advisors.getOrCreateProgress(request.Advisor); !slices.Contains(progress.loggedSkills, id) {
				progress.loggedSkills = append(progress.loggedSkills, id)
				s.activity.add(activityAdvisor, request.Advisor, message.SkillSkipped.New(id, err))
			}
		})
	}
	return skills
}

func readSkill(files *workspace.Workspace, id string) (catalog.Skill, error) {
	path := catalog.GetWorkspaceSkillPath(id)
	if path == "" {
		return catalog.Skill{}, errors.New("a skill id must use lower-case letters, digits and hyphens")
	}
	_, content, err := files.ReadLines(path, 1, 0)
	if err != nil {
		return catalog.Skill{}, err
	}
	skill, err := catalog.ParseSkill(id, content)
	if err != nil {
		return skill, fmt.Errorf("%s: %w", path, err)
	}
	return skill, nil
}
