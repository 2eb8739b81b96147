<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" tiledversion="1.8.2" name="meadow" tilewidth="16" tileheight="16" tilecount="56" columns="8">
 <image source="meadow.png" width="128" height="112"/>
 <tile id="0" probability="3"/>
 <tile id="1" probability="3"/>
 <tile id="2" probability="0.4"/>
 <tile id="3" type="tree" probability="0.7"/>
 <tile id="4" type="tree" probability="0.5"/>
 <tile id="5" probability="0.1"/>
 <tile id="6" type="house" probability="0"/>
 <tile id="7" probability="0.6"/>
 <tile id="8" probability="0.45"/>
 <tile id="9" probability="0.45"/>
 <tile id="10" probability="0.9"/>
 <tile id="11" probability="0.45"/>
 <tile id="12" probability="0"/>
 <tile id="13" probability="0.9"/>
 <tile id="14" probability="0.7"/>
 <tile id="15" probability="0.45"/>
 <tile id="16" probability="0.9"/>
 <tile id="17" probability="0"/>
 <tile id="18" probability="0.7"/>
 <tile id="19" probability="0.9"/>
 <tile id="20" probability="0.7"/>
 <tile id="21" probability="0.7"/>
 <tile id="22" probability="8"/>
 <tile id="23" probability="2"/>
 <tile id="24" probability="0.1"/>
 <tile id="25" probability="0.1"/>
 <tile id="26" probability="0.5"/>
 <tile id="27" probability="0.1"/>
 <tile id="28" probability="0"/>
 <tile id="29" probability="0.5"/>
 <tile id="30" probability="0.1"/>
 <tile id="31" probability="0.1"/>
 <tile id="32" probability="0.5"/>
 <tile id="33" probability="0"/>
 <tile id="34" probability="0.1"/>
 <tile id="35" probability="0.5"/>
 <tile id="36" probability="0.1"/>
 <tile id="37" probability="0.1"/>
 <tile id="38" probability="0.02"/>
 <tile id="39" probability="0.02"/>
 <tile id="40" probability="0.35"/>
 <tile id="41" probability="0.35"/>
 <tile id="42" probability="1.6"/>
 <tile id="43" probability="0.35"/>
 <tile id="44" probability="0"/>
 <tile id="45" probability="1.6"/>
 <tile id="46" probability="0.1"/>
 <tile id="47" probability="0.35"/>
 <tile id="48" probability="1.6"/>
 <tile id="49" probability="0"/>
 <tile id="50" probability="0.1"/>
 <tile id="51" probability="1.6"/>
 <tile id="52" probability="0.1"/>
 <tile id="53" probability="0.1"/>
 <tile id="54" probability="7"/>
 <wangsets>
  <wangset name="Meadow" type="corner" tile="0">
   <wangcolor name="grass" color="#7fb557" tile="0" probability="1"/>
   <wangcolor name="water" color="#4a90c8" tile="22" probability="1"/>
   <wangcolor name="road" color="#d9b880" tile="38" probability="1"/>
   <wangcolor name="wheat" color="#e0b840" tile="54" probability="1"/>
   <wangtile tileid="0" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="1" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="2" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="3" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="4" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="5" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="6" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="7" wangid="0,2,0,2,0,2,0,2"/>
   <wangtile tileid="8" wangid="0,1,0,1,0,1,0,2"/>
   <wangtile tileid="9" wangid="0,1,0,1,0,2,0,1"/>
   <wangtile tileid="10" wangid="0,1,0,1,0,2,0,2"/>
   <wangtile tileid="11" wangid="0,1,0,2,0,1,0,1"/>
   <wangtile tileid="12" wangid="0,1,0,2,0,1,0,2"/>
   <wangtile tileid="13" wangid="0,1,0,2,0,2,0,1"/>
   <wangtile tileid="14" wangid="0,1,0,2,0,2,0,2"/>
   <wangtile tileid="15" wangid="0,2,0,1,0,1,0,1"/>
   <wangtile tileid="16" wangid="0,2,0,1,0,1,0,2"/>
   <wangtile tileid="17" wangid="0,2,0,1,0,2,0,1"/>
   <wangtile tileid="18" wangid="0,2,0,1,0,2,0,2"/>
   <wangtile tileid="19" wangid="0,2,0,2,0,1,0,1"/>
   <wangtile tileid="20" wangid="0,2,0,2,0,1,0,2"/>
   <wangtile tileid="21" wangid="0,2,0,2,0,2,0,1"/>
   <wangtile tileid="22" wangid="0,2,0,2,0,2,0,2"/>
   <wangtile tileid="23" wangid="0,2,0,2,0,2,0,2"/>
   <wangtile tileid="24" wangid="0,1,0,1,0,1,0,3"/>
   <wangtile tileid="25" wangid="0,1,0,1,0,3,0,1"/>
   <wangtile tileid="26" wangid="0,1,0,1,0,3,0,3"/>
   <wangtile tileid="27" wangid="0,1,0,3,0,1,0,1"/>
   <wangtile tileid="28" wangid="0,1,0,3,0,1,0,3"/>
   <wangtile tileid="29" wangid="0,1,0,3,0,3,0,1"/>
   <wangtile tileid="30" wangid="0,1,0,3,0,3,0,3"/>
   <wangtile tileid="31" wangid="0,3,0,1,0,1,0,1"/>
   <wangtile tileid="32" wangid="0,3,0,1,0,1,0,3"/>
   <wangtile tileid="33" wangid="0,3,0,1,0,3,0,1"/>
   <wangtile tileid="34" wangid="0,3,0,1,0,3,0,3"/>
   <wangtile tileid="35" wangid="0,3,0,3,0,1,0,1"/>
   <wangtile tileid="36" wangid="0,3,0,3,0,1,0,3"/>
   <wangtile tileid="37" wangid="0,3,0,3,0,3,0,1"/>
   <wangtile tileid="38" wangid="0,3,0,3,0,3,0,3"/>
   <wangtile tileid="39" wangid="0,3,0,3,0,3,0,3"/>
   <wangtile tileid="40" wangid="0,1,0,1,0,1,0,4"/>
   <wangtile tileid="41" wangid="0,1,0,1,0,4,0,1"/>
   <wangtile tileid="42" wangid="0,1,0,1,0,4,0,4"/>
   <wangtile tileid="43" wangid="0,1,0,4,0,1,0,1"/>
   <wangtile tileid="44" wangid="0,1,0,4,0,1,0,4"/>
   <wangtile tileid="45" wangid="0,1,0,4,0,4,0,1"/>
   <wangtile tileid="46" wangid="0,1,0,4,0,4,0,4"/>
   <wangtile tileid="47" wangid="0,4,0,1,0,1,0,1"/>
   <wangtile tileid="48" wangid="0,4,0,1,0,1,0,4"/>
   <wangtile tileid="49" wangid="0,4,0,1,0,4,0,1"/>
   <wangtile tileid="50" wangid="0,4,0,1,0,4,0,4"/>
   <wangtile tileid="51" wangid="0,4,0,4,0,1,0,1"/>
   <wangtile tileid="52" wangid="0,4,0,4,0,1,0,4"/>
   <wangtile tileid="53" wangid="0,4,0,4,0,4,0,1"/>
   <wangtile tileid="54" wangid="0,4,0,4,0,4,0,4"/>
   <wangtile tileid="55" wangid="0,4,0,4,0,4,0,4"/>
  </wangset>
 </wangsets>
</tileset>
