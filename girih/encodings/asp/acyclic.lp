% The edges that hold form no cycle: each joins a child to its one parent, up to a root.
% Input:  _edge(G,E,A,B,V): edge E joins the nodes A and B if _true(V)

% Generate
{ _parent(G,A,B,E); _parent(G,B,A,E) } = 1 :- _edge(G,E,A,B,V), _true(V).

% Define
_vertex(G,A;G,B) :- _edge(G,_,A,B,_).
_rooted(G,N) :- _vertex(G,N), not _parent(G,N,_,_).
_rooted(G,N) :- _parent(G,N,P,_), _rooted(G,P).

% Test
:- _vertex(G,N), #count { E : _parent(G,N,_,E) } > 1.
:- _vertex(G,N), not _rooted(G,N).
