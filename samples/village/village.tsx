<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" name="village" tilewidth="16" tileheight="16" tilecount="112" columns="16">
 <image source="village.png" width="256" height="112"/>
 <tile id="0" type="grass"/>
 <tile id="1" type="grass"/>
 <tile id="2" type="grass"/>
 <tile id="3" type="road"/>
 <tile id="4" type="road"/>
 <tile id="5" type="road"/>
 <tile id="6" type="road"/>
 <tile id="7" type="road"/>
 <tile id="8" type="road"/>
 <tile id="9" type="road"/>
 <tile id="10" type="road"/>
 <tile id="11" type="road"/>
 <tile id="12" type="road"/>
 <tile id="13" type="road"/>
 <tile id="14" type="road"/>
 <tile id="15" type="road"/>
 <tile id="16" type="road"/>
 <tile id="17" type="road"/>
 <tile id="18" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="19" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="20" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="21" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="22" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="23" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="24" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="25" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="26" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="27" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="28" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="29" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="30" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="31" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="32" type="water"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="33" type="road"/>
 <tile id="34" type="road"/>
 <tile id="35" type="road"/>
 <tile id="36" type="road"/>
 <tile id="37" type="road"/>
 <tile id="38" type="road"/>
 <tile id="39" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="40" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="41" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="42" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="43" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="44" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="45" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="46" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="47" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="48" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="49" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="50" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="51" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="52" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="53" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="54" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="55" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="56" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="57" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="58" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="59" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="60" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="61" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="62" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="63" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="64" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="65" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="66" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="67" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="68" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="69" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="70" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="71" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="72" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="73" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="74" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="75" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="76" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="77" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="78" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="79" type="house"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="80" type="tree"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="81" type="tree"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="82" type="tree"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="83" type="tree"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="84" type="tree"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="85" type="tree"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="86" type="well"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="87" type="well"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="88" type="well"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="89" type="well"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="90" type="flowers"/>
 <tile id="91" type="flowers"/>
 <tile id="92" type="bush"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="93" type="rock"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="94" type="barrel"><properties><property name="collides" type="bool" value="true"/></properties></tile>
 <tile id="95" type="crops"/>
 <tile id="96" type="crops"/>
 <tile id="97" type="crops"/>
 <tile id="98" type="crops"/>
 <tile id="99" type="crops"/>
 <tile id="100" type="crops"/>
 <tile id="101" type="crops"/>
 <tile id="102" type="crops"/>
 <tile id="103" type="crops"/>
</tileset>
