% The level in tiles and cells, for the user's own rules and for display.
% Input:  _shows(Cell,Name,V): the cell, (X,Y) or (X,Y,Z), holds that tile if _true(V)
%         _beside(Cell,Other,Side), tag(Name,Tag)
% Output: cell(X,Y), at(X,Y,Name), next(X,Y,X2,Y2,Side); in 3D each position has a Z too
#defined _beside/3. #defined tag/2.

% Define
_has(Cell,Name) :- _shows(Cell,Name,V), _true(V).
cell(X,Y) :- _shows((X,Y),_,_).
cell(X,Y,Z) :- _shows((X,Y,Z),_,_).
at(X,Y,Name) :- _has((X,Y),Name).
at(X,Y,Z,Name) :- _has((X,Y,Z),Name).
next(X,Y,X2,Y2,Side) :- _beside((X,Y),(X2,Y2),Side).
next(X,Y,Z,X2,Y2,Z2,Side) :- _beside((X,Y,Z),(X2,Y2,Z2),Side).

% Test: a rule that derives `at` demands that tile.
:- at(X,Y,Name), not _has((X,Y),Name).
:- at(X,Y,Z,Name), not _has((X,Y,Z),Name).
