package manager

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
)

// usability is the part of an object's status that the status of its dependents depends on.
type usability struct {
	isUnchecked    bool
	stalledReason  string
	stalledMessage message.Message
}

func getUsability(obj HealthObject) usability {
	health := obj.GetHealth()
	if health.ObservedGeneration != obj.GetGeneration() {
		return usability{isUnchecked: true}
	}
	if stalled := meta.FindStatusCondition(health.Conditions, v1alpha1.ConditionStalled); stalled != nil {
		return usability{stalledReason: stalled.Reason, stalledMessage: message.Decode(stalled.Message, health.MessageCodes)}
	}
	return usability{}
}

// onUsabilityChange ignores updates that change neither the spec nor the usability.
var onUsabilityChange = builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() ||
		!reflect.DeepEqual(getUsability(e.ObjectOld.(HealthObject)), getUsability(e.ObjectNew.(HealthObject)))
}})
