//! The take-over of pulumi-qovery stacks.
