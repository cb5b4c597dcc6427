package transcript

import "slices"

// MarkDelegations sets AreCallsRecorded in events, for a session that has its subagents' calls.
func MarkDelegations(events []Event) {
	for index, event := range events {
		if event.Type == ToolCall && IsDelegationTool(event.Tool) {
			events[index].AreCallsRecorded = true
		}
	}
}

// SelectToolEvents returns the events of a subagent that count as work of its parent. It modifies events.
func SelectToolEvents(events []Event) []Event {
	return slices.DeleteFunc(events, func(event Event) bool {
		return event.Inherited || event.Type != ToolCall && event.Type != ToolResult && event.Type != StepEnd && event.Type != Gap
	})
}

// MergeByTime interleaves the events of a subagent with those of its parent, and keeps the order within each.
// A subagent's event takes the Seq of the event before it.
func MergeByTime(parent, subagent []Event) []Event {
	merged := make([]Event, 0, len(parent)+len(subagent))
	for _, event := range subagent {
		for len(parent) > 0 && !parent[0].Time.After(event.Time) {
			merged, parent = append(merged, parent[0]), parent[1:]
		}
		if event.Seq = 0; len(merged) > 0 {
			event.Seq = merged[len(merged)-1].Seq
		}
		merged = append(merged, event)
	}
	return append(merged, parent...)
}
