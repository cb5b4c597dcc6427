package advice

import "slices"

// isStandingBlocker reports whether the finding forbids accepting the work. A rule's blocker does so only until it is
// delivered, since the verdict then speaks for it.
func (f *Finding) isStandingBlocker() bool {
	return isBlocker(f) && !f.Recheck && (f.State == Open || f.State == Delivered && f.Kind == KindAdvice)
}

// FindStandingBlocker returns a blocker that forbids accepting the work, or nil.
func (s *Store) FindStandingBlocker() *Finding {
	if index := slices.IndexFunc(s.Findings, (*Finding).isStandingBlocker); index >= 0 {
		return s.Findings[index]
	}
	return nil
}

// withdrawAcceptance withdraws each reminder to commit that has not reached the agent.
func (s *Store) withdrawAcceptance() {
	for _, f := range s.Findings {
		if _, isAcceptance := f.FindChild(TagAccepted); isAcceptance && f.State == Open {
			f.Resolve()
		}
	}
}
