package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCheckAdvisorDoesNotReportASessionErrorAsOK(t *testing.T) {
	for reason, expected := range map[string]string{"Available": resultOK, "NoModel": resultNote, "Halted": resultNote, "OverLimit": resultNote} {
		var advisor resourceSummary
		advisor.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionTrue, Reason: reason}}
		result := checkAdvisor(advisor, false)
		assert.Equal(t, expected, result.Result, reason)
		assert.Equal(t, expected != resultOK, result.Fix != "", reason)
	}
}
