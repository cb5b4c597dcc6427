package daemon

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/model/agentcli"
	"wardcouncil.io/ward/internal/model/chat"
)

// modelProber calls Models from the daemon, whose environment has the API keys. The client's may not.
type modelProber struct {
	api    client.Reader
	keys   model.Keys
	logins *agentcli.Logins
}

func (p modelProber) probeModel(ctx context.Context, name string) (hostapi.ProbeResponse, error) {
	var object v1alpha1.Model
	if err := p.api.Get(ctx, client.ObjectKey{Namespace: localNamespace, Name: name}, &object); err != nil {
		return hostapi.ProbeResponse{}, err
	}
	if object.Spec.Provider == v1alpha1.ProviderAgent {
		return hostapi.ProbeResponse{Skipped: "only a running session of DSH or pi can call it"}, nil
	}
	var caller chat.Client = model.NewConnection(p.keys, localNamespace, object.Spec)
	if v1alpha1.IsCLIProvider(object.Spec.Provider) {
		caller = p.logins.NewClient(object.Spec.Provider, object.Spec.Model)
	}
	abilities, err := model.Probe(ctx, caller)
	if failure, ok := errors.AsType[*chat.Error](err); ok {
		return hostapi.ProbeResponse{Failure: failure}, nil
	}
	return hostapi.ProbeResponse{CallsTools: abilities.CallsTools, Truncated: abilities.Truncated}, err
}
