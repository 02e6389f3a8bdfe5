package main

// Laid over the Go example when it is built for the tests: runs `up`, or a preview that must find
// no change, through the Automation API, in place of the example's `main`.

import (
	"context"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
)

func init() {
	ctx := context.Background()
	stack, err := auto.SelectStackInlineSource(ctx, os.Getenv("PULUMI_STACK"), "outscale-go", program, auto.WorkDir("."))
	if err == nil && os.Args[1] == "up" {
		_, err = stack.Up(ctx)
	} else if err == nil {
		_, err = stack.Preview(ctx, optpreview.ExpectNoChanges())
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
