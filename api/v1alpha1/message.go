package v1alpha1

// MessagePart is a code with its arguments. In a list, the parts after the first are its cause.
type MessagePart struct {
	// Code identifies the message, whatever its wording or language.
	// +kubebuilder:validation:MaxLength=64
	Code string `json:"code"`
	// Args are the values in the message, by name.
	// +kubebuilder:validation:MaxProperties=8
	// +optional
	Args map[string]string `json:"args,omitempty"`
}
