package advice

import "wardcouncil.io/ward/internal/advice/similarity"

// findDuplicate returns the finding that submission duplicates, or nil. A shadow advisor's notes match only its own findings.
func (s *Store) findDuplicate(submission Submission) *Finding {
	var best *Finding
	var bestMargin float64
	features := applyEvidence(similarity.ExtractFeatures(submission.Text), submission.Evidence)
	for _, f := range s.Findings {
		if (f.State == Shadow) != submission.Shadow || (submission.Shadow && f.Sources[0] != submission.Source) {
			continue
		}
		if f.Key != "" || submission.Key != "" {
			if f.Key == submission.Key {
				return f
			}
			continue
		}
		if f.ID == submission.Repeats {
			return f
		}
		for _, known := range f.listCandidateFeatures(features) {
			if f.needsCloseMatch(submission, features, known) && !similarity.IsNearlyIdentical(features, known) {
				continue
			}
			if margin := similarity.ComputeMargin(features, known); margin > bestMargin {
				best, bestMargin = f, margin
			}
		}
	}
	return best
}

// needsCloseMatch reports whether a note merges into f only if it nearly repeats known. Two calls of one reply are
// meant as two points. And a merge into a finding that was sent delivers nothing, which must not hide a vulnerability.
func (f *Finding) needsCloseMatch(submission Submission, note, known similarity.Features) bool {
	if f.State == Declined {
		return false
	}
	return submission.Reply != ReplyID{} && f.lastReplies[submission.Source] == submission.Reply || !f.isUnsent() && similarity.AddsExploit(note, known)
}

// listCandidateFeatures returns the features to compare note with. A text without a subject would match every defect of
// its category, so texts with a subject take precedence.
func (f *Finding) listCandidateFeatures(note similarity.Features) []similarity.Features {
	var all, specific []similarity.Features
	for _, text := range append([]string{f.GetPrimaryText()}, f.AlternateTexts...) {
		known := f.getFeatures(text)
		if all = append(all, known); known.HasSubject() {
			specific = append(specific, known)
		}
	}
	if note.HasSubject() && len(specific) > 0 {
		return specific
	}
	return all
}

// getFeatures caches its result, since extraction takes about a millisecond and the agent may be blocked on the Store.
func (f *Finding) getFeatures(text string) similarity.Features {
	if f.featureCache == nil {
		f.featureCache = map[string]similarity.Features{}
	}
	if _, isCached := f.featureCache[text]; !isCached {
		f.featureCache[text] = similarity.ExtractFeatures(text)
	}
	return applyEvidence(f.featureCache[text], f.Evidence)
}

// ClearFeatureCache frees the cached features of an idle Store.
func (s *Store) ClearFeatureCache() {
	for _, f := range s.Findings {
		f.featureCache = nil
	}
}

// applyEvidence locates features at the lines of evidence, if it cites a file.
func applyEvidence(features similarity.Features, evidence *Evidence) similarity.Features {
	if evidence == nil || evidence.Path == "" {
		return features
	}
	return features.WithCitation(evidence.Path, evidence.Line, evidence.EndLine, evidence.Quote)
}

// ListMentionedFiles returns the file paths that text mentions.
func ListMentionedFiles(text string) []string { return similarity.ListMentionedFiles(text) }
