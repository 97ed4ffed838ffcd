// Package tf gives the nodes the tree of package msgs/tf.
package tf

import "gswam/msgs/tf"

// Tree is that of package msgs/tf.
type Tree = tf.Tree

// Name is that of package msgs/tf.
var Name = tf.Name
