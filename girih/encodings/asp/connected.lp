% Every node that exists can be reached from the root.
% Input:  _node(G,N,V), _root(G,N,V), _link(G,From,To,V): each holds if _true(V)
#defined _link/4.

% Define
_joined(G,N) :- _root(G,N,V), _true(V).
_joined(G,To) :- _joined(G,From), _link(G,From,To,V), _true(V).

% Test
:- _node(G,N,V), _true(V), not _joined(G,N).
