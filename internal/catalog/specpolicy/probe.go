package specpolicy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/catalog/publish"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/kube"
)

const (
	// The API server looks for new CRDs every 30 s, and a policy does nothing until its parameter's CRD is found.
	inForceWait = 2 * time.Minute
	// The API server recompiles its policies once a second. Holding for longer shows that it has seen the last write.
	settleTime = 1200 * time.Millisecond
	probeEvery = 200 * time.Millisecond
)

var namespaces = kube.Resource{GroupVersion: "v1", Plural: "namespaces", Role: "aiinfra-admission"}

// outcome is what admission did to a Job that names a spec.
type outcome struct{ filled, warned, refused bool }

func (o outcome) String() string {
	switch {
	case o.refused:
		return "refused"
	case o.warned:
		return "admitted with a warning"
	case o.filled:
		return "given the spec"
	}
	return "admitted without all of the spec"
}

// withProbe calls install, then tries Jobs as a dry run until they are treated as admission says.
// That takes a spec of its own, since the cluster may have none yet.
func withProbe(ctx context.Context, c *kube.Client, admission Settings, prior *Settings, install func() error) (err error) {
	covered, err := probeNamespaces(ctx, c, admission, nil)
	if err != nil {
		return err
	}
	if len(covered) == 0 {
		return c.Errorf(nil, "has none of the namespaces %q, so the policy cannot be seen to work. Create one first", admission.Namespaces)
	}
	var released []string
	if prior != nil && admission.Namespaces != nil {
		released, err = probeNamespaces(ctx, c, *prior, admission.Namespaces)
		if err != nil {
			return err
		}
	}

	if err := publish.New(c).Publish(ctx, "", probeOffer, publish.Unguarded); err != nil {
		return err
	}
	defer func() {
		_, notRemoved := publish.New(c.Reconnected()).Unpublish(context.WithoutCancel(ctx), "", probeName, publish.Unguarded)
		err = errors.Join(err, notRemoved)
	}()
	if err := install(); err != nil {
		return err
	}
	unknown := outcome{warned: admission.Warn, refused: !admission.Warn}
	return awaitOutcomes(ctx, c, "in force", slices.Concat(
		expecting(
			covered,
			probeName,
			outcome{filled: true},
		),
		expecting(covered, "aiinfra-probe-unknown", unknown),
		expecting(released, probeName, outcome{}),
	))
}

func awaitRemoval(ctx context.Context, c *kube.Client, admission Settings) error {
	covered, err := probeNamespaces(ctx, c, admission, nil)
	if err != nil {
		return err
	}
	return awaitOutcomes(ctx, c, "lifted", expecting(covered, "aiinfra-probe-unknown", outcome{}))
}

// probeNamespaces lists the admission's namespaces that can take a Job, leaving out except.
func probeNamespaces(ctx context.Context, c *kube.Client, admission Settings, except []string) ([]string, error) {
	candidates := admission.Namespaces
	if candidates == nil {
		candidates = []string{metav1.NamespaceDefault}
	}
	var found []string
	for _, name := range candidates {
		namespace, err := c.Get(ctx, namespaces, name)
		if err != nil {
			return nil, err
		}
		if namespace != nil && kube.MetadataOf(namespace).DeletionTimestamp == nil && !slices.Contains(except, name) {
			found = append(found, name)
		}
	}
	return found, nil
}

type expectation struct {
	namespace, specName string
	outcome             outcome
}

func expecting(namespaces []string, specName string, wanted outcome) []expectation {
	expectations := make([]expectation, len(namespaces))
	for i, namespace := range namespaces {
		expectations[i] = expectation{namespace, specName, wanted}
	}
	return expectations
}

func awaitOutcomes(ctx context.Context, c *kube.Client, state string, expectations []expectation) error {
	lastMiss := time.Now()
	var failure error
	var missed string
	err := wait.PollUntilContextTimeout(ctx, probeEvery, inForceWait, true, func(context.Context) (bool, error) {
		for _, expected := range expectations {
			var got outcome
			got, failure = tryJob(ctx, c, expected.namespace, expected.specName)
			if failure != nil || got != expected.outcome {
				lastMiss = time.Now()
				missed = fmt.Sprintf("In namespace %s, a Job that names %s was %s", expected.namespace, expected.specName, got)
				return false, failure
			}
		}
		return time.Since(lastMiss) > settleTime, nil
	})
	if err != nil && failure == nil && ctx.Err() == nil {
		return c.Errorf(err, "still does not have the admission policies %s after %s. %s. "+
			"See the API server's log; this version of Kubernetes may break the policies", state, inForceWait, missed)
	}
	return err
}

func tryJob(ctx context.Context, c *kube.Client, namespace, specName string) (outcome, error) {
	reply, err := c.DryRun(
		ctx,
		kube.Resource{GroupVersion: "batch/v1", Plural: "jobs", Namespace: namespace, Role: "aiinfra-admission"},
		kube.Encode(probeJob(specName)),
	)
	fromPolicy := func(text string) bool { return strings.Contains(text, "aiinfra-require-") }
	if err != nil && fromPolicy(err.Error()) {
		return outcome{refused: true}, nil
	}
	return outcome{filled: hasEverySetting(reply.Object), warned: slices.ContainsFunc(reply.Warnings, fromPolicy)}, err
}
