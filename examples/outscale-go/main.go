// An OKS cluster whose nodes are ready when `pulumi up` returns.
package main

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"pulumi-flotilla/sdk/go/flotilla/outscale"
)

const nodePool = `
apiVersion: oks.dev/v1beta2
kind: NodePool
metadata:
  name: workers-%[1]s
spec:
  desiredNodes: 2
  nodeType: tinav6.c2r4p3
  zones: [%[1]s]
  volumes:
    - {device: root, dir: /, type: gp2, size: 100}
`

func main() {
	pulumi.Run(program)
}

func program(ctx *pulumi.Context) error {
	project, err := outscale.NewOksProject(ctx, "shop", &outscale.OksProjectArgs{
		Cidr:   pulumi.String("10.50.0.0/16"),
		Region: pulumi.String("eu-west-2"),
	})
	if err != nil {
		return err
	}
	cluster, err := outscale.NewOksCluster(ctx, "shop", &outscale.OksClusterArgs{
		ProjectId:       project.ID(),
		Version:         pulumi.String("1.33"),
		CidrPods:        pulumi.String("10.91.0.0/16"),
		CidrService:     pulumi.String("10.92.0.0/16"),
		AdminWhitelists: pulumi.ToStringArray([]string{config.Require(ctx, "adminAddress")}),
	})
	if err != nil {
		return err
	}
	for _, zone := range []string{"eu-west-2a", "eu-west-2b"} {
		_, err := outscale.NewOksManifest(ctx, zone, &outscale.OksManifestArgs{
			ClusterId: cluster.ID(),
			Manifest:  pulumi.String(fmt.Sprintf(nodePool, zone)),
			WaitFor: outscale.OksManifestWaitForArgs{
				Fields: pulumi.ToStringMap(map[string]string{"status.progress.ready": "2"}),
			},
			// OKS refuses to delete a cluster's last node pool. They go with the cluster.
			SkipDelete: pulumi.Bool(true),
		})
		if err != nil {
			return err
		}
	}
	ctx.Export("clusterId", cluster.ID())
	ctx.Export("kubeconfig", cluster.Kubeconfig)
	return nil
}
