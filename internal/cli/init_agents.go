package cli

import (
	"context"
	"errors"
	"fmt"

	"wardcouncil.io/ward/internal/adapter"
)

// connectAgents asks once for each agent. An agent that fails does not stop the others.
func (r *initRun) connectAgents(ctx context.Context) (err error) {
	if len(r.options.agents) == 0 {
		r.printDetail("No agent to connect. Install %s, and run `ward init` again.", adapter.FormatTitles("or"))
	}
	for _, agent := range r.options.agents {
		if agentErr := connectors[agent].connect(ctx, r); errors.Is(agentErr, errAborted) {
			return errors.Join(err, agentErr)
		} else if agentErr != nil {
			r.printDetail("%s is not connected: see the error below.", agent)
			err = errors.Join(err, fmt.Errorf("connect %s: %w", agent, agentErr))
		}
	}
	return err
}
